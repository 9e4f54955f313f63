"""The chart of accuracy against the share of rows that are reviewed, for many classes."""

from cutline.analysis.binary import ScoredModel
from cutline.analysis.class_review import review_curve
from cutline.basics.wording import percent
from cutline.render.figures import BLUE, Axis, Curves, Layer


def review(sureness: ScoredModel) -> Curves:
    table = review_curve(sureness)
    # The last few rows have wide intervals, which would squeeze the curve.
    lowest = min(*table["accuracy"], table["accuracy_low"][0])
    floor = max(0.0, (lowest - (1 - lowest) / 10) // 0.01 / 100)
    shown = table.with_columns(table["accuracy_low"].clip(floor))
    layers = [
        Layer("band", shown, "review_rate", "accuracy_low", BLUE, to="accuracy_high"),
        Layer("line", shown, "review_rate", "accuracy", BLUE),
        Layer("dot", shown.filter("marked"), "review_rate", "accuracy", BLUE),
    ]
    notes = [f"Band: {percent(sureness.scenario.confidence_level)} interval."]
    notes += [] if sureness.rule is None else [f"Dot: review below a top probability of {sureness.threshold}."]
    x, y = Axis("Share of cases reviewed, least sure first"), Axis("Accuracy of the rest", floor)
    return Curves("Accuracy against the share reviewed", table, x, y, layers, notes)
