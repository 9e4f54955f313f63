"""One classifier of two classes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from cutline.analysis import curves
from cutline.analysis.binary import BinaryModel, DecidedModel, ScoredModel
from cutline.analysis.calibration import Reliability
from cutline.analysis.findings import NO_BETTER
from cutline.analysis.model import Model
from cutline.basics.options import option, spelled
from cutline.basics.wording import amount, cell, figure, p_text, percent, quoted
from cutline.decisions.baseline import Rival
from cutline.inference.estimate import Estimate
from cutline.inputs.costs import CELLS
from cutline.metrics.ranking import average_precision, ks, mann_whitney_u, roc_auc
from cutline.metrics.record import Metric, of_kind
from cutline.metrics.threshold import (
    accuracy,
    expected_cost,
    f1,
    fpr,
    mcc,
    precision,
    sensitivity,
    specificity,
    value_recall,
)
from cutline.render.blocks import Page, Table, Text
from cutline.render.figures import Intervals, Matrix
from cutline.render.summary import Controls, Facts, Report, Section, Verdict
from cutline.summaries import labelling, phrases
from cutline.summaries.base import ModelSummary
from cutline.summaries.calibration import CalibrationSummary
from cutline.summaries.charts import intervals, matrices
from cutline.summaries.charts.subject import Subject
from cutline.summaries.report import cards, methods
from cutline.summaries.report.explorer import Explorer, Standing

_START = "No goal, threshold or costs were given, so this is a starting point and not a recommendation"
STARTING_POINTS = {
    "assumed": f"{_START}: 0.5 is only the custom for probabilities.",
    "balanced": f"{_START}: it gives the best sum of sensitivity and specificity.",
    "lowest": f"{_START}: with one class only, no threshold can be chosen.",
}


class BinarySummary(ModelSummary):
    model: BinaryModel

    def __init__(self, model: BinaryModel) -> None:
        self.model = model

    @property
    def main_metrics(self) -> list[Metric]:
        last = mcc if self.model.scenario.costs is None else expected_cost
        of_counts = accuracy, sensitivity, value_recall, specificity, precision, f1, last
        main = self.model.available(*of_counts, roc_auc, average_precision)
        return self.model.to_show(
            [*main, ks] if self.model.decided is None else [*self.model.abstention_metrics, *main]
        )

    @property
    def lead(self) -> str:
        """What the classifier does, in the user's own class names."""
        model, (positives, negatives) = self.model, self.model.classes.plurals
        if model.decided is None:
            (positive, negative), auc = model.classes.names, model.value(roc_auc)
            if math.isnan(auc):
                return "With one class only, the scores cannot be judged by their ranking."
            often = phrases.shown(model, roc_auc)
            return f"A random {positive} row ranks before a random {negative} row {often} of the time."
        shares = ((positives, sensitivity, "flagged"), (negatives, fpr, "flagged"), ("flagged", precision, positives))
        clauses = [
            f"of 1,000 {of}, {phrases.shown(model, share, phrases.per_thousand)} are {what}"
            for of, share, what in shares
            if not math.isnan(model.value(share))
        ]
        return phrases.capitalized("; ".join(clauses) or "there are no cases") + "."

    @property
    def rows_sentences(self) -> str:
        model = self.model
        (positives, negatives), (positive, negative) = map(amount, model.class_rows), model.classes.names
        weighted = " by weight" if model.baseline.nothing.weighted else ""
        share = f" ({percent(model.sample_prevalence)}{weighted})" if model.rows and not model.has_guesses else ""
        line = f"{labelling.rows_of(model)}: {positives} {positive}{share}, {negatives} {negative}"
        line += (
            ", of those that were answered" * (model.abstained is not None)
            + phrases.dropped_clause(model.metadata.dropped)
            + "."
        )
        if model.scenario.prevalence is None:
            return line
        stated, estimate = f"a prevalence of {percent(model.prevalence)}", model.scenario.prevalence_estimate
        if estimate is not None:
            stated = f"an estimated {percent(estimate.value)} ({percent(estimate.low)} to {percent(estimate.high)}) "
            stated += f"{positive}, assuming that only the class mix has changed"
        return f"{line} Counts are the test set's; metrics are for {stated}."

    @property
    def counts_table(self) -> Table:
        assert self.model.decided is not None
        return phrases.matrix_table(self.model.decided)

    def details(self, everything: bool) -> Page:
        model, decided = self.model, self.model.decided
        estimates = self.estimates(model.metrics if everything else self.main_metrics)
        page: Page = [Text(self.context)]
        if decided is None:
            how = f"Give {option('threshold')}, or let {spelled('.choose(goal)', '`cutline choose`')} find one."
            page += [self.metrics_table(estimates), Text(f"Without a threshold, only the ranking is judged. {how}")]
        else:
            page += [self.counts_table, self.metrics_table(estimates)]
            page += [] if model.has_guesses else self._against_baseline(decided, everything)
        page += [*own_thresholds(model), *phrases.undefined_notes(estimates)]
        if everything and isinstance(model, ScoredModel) and model.class_rows.all() and not model.has_guesses:
            page += _more_of_scores(model, estimates[mann_whitney_u.name].p_value)
        return page

    def metrics_table(self, estimates: Mapping[str, Estimate]) -> Table:
        model, rows = self.model, []
        titles = ["by chance"] if model.decided is None else ["flag nothing", "flag all"]
        titles = [] if model.has_guesses else titles
        for name, estimate in estimates.items():
            metric = model.lookup(name)
            trivial = (
                model.baseline.values(metric) if metric.kind == "threshold" else [metric.chance(model.prevalence)] * 2
            )
            shown = ["" if value is None else cell(value) for value in trivial]
            rows.append([name, cell(estimate.value), estimate.span, *shown[: len(titles)]])
        return Table(["", "value", phrases.interval_title(model.scenario.confidence_level), *titles], rows)

    def _against_baseline(self, decided: DecidedModel, everything: bool) -> Page:
        # A finding already compares a cost that does not beat the baseline.
        said = any(finding.code == NO_BETTER for finding in self.findings) and not decided.savings > 0
        page = phrases.cost_line(decided) if everything or not said else []
        if everything and not math.isnan(p_value := decided.baseline.accuracy_p(decided.matrix)):
            majority = figure(decided.baseline.accuracy)
            page.append(Text(f"Accuracy above the majority class's {majority}: {p_text(p_value)}, one-sided."))
        return page

    def facts(self) -> Facts:
        return binary_facts(self.model, self.estimates(self.model.metrics))

    @property
    def rival(self) -> Rival:
        """What a saving is measured against."""
        return self.model.baseline.cheaper

    def subject(self, chart: str) -> Subject:
        return Subject.of_one(self.model)

    def confusion(self, rates: bool) -> Matrix:
        return matrices.of_two_classes(self.subject("confusion"), rates)

    def intervals(self, metrics: Sequence[str] = ()) -> Intervals:
        named = self.model.named(metrics, self.main_metrics)
        notes = [] if self.model.threshold is None else [f"At the threshold {self.model.threshold}."]
        estimates = {name: self.expected(metric) for name, metric in named.items()}
        shares = [name for name, metric in named.items() if metric.range[1] == 1]
        return intervals.of_one(estimates, shares, self.model.scenario, notes)

    def expected(self, metric: Metric) -> Estimate:
        """On new data."""
        return self.model.interval(metric)

    @property
    def verdict(self) -> Verdict:
        model, rule = self.model, self.model.rule
        assert model.decided is not None
        effect = phrases.effect(model.decided) or "has no cases to be judged on"
        badge, headline = "Decisions as given", f"This classifier {effect}."
        reasons = [self.rows_line] if model.metadata.labelling or model.metadata.stratified else []
        if isinstance(model, ScoredModel) and rule is not None:
            badge, headline = "Threshold as given", f"Flagging scores of {cards.reach(rule)} {effect}."
            if rule.origin in STARTING_POINTS:
                badge, reasons = "Starting point", [STARTING_POINTS[rule.origin], *reasons]
        if model.has_guesses:
            return Verdict("Some kind of row has no label", "unproven", headline, reasons)
        return Verdict(badge, "plain", headline, reasons)

    @property
    def standing(self) -> Standing:
        return Standing()

    def controls(self, asked: Sequence[Metric]) -> Controls | None:
        """There are none where they would take guesses for the truth."""
        return None if self.model.has_guesses else Explorer(self.model, asked, self.standing).controls()

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        model, controls = self.model, self.controls(asked)
        assert model.decided is not None
        sections = [CalibrationSummary(Reliability(model)).section()] if isinstance(model, ScoredModel) else []
        sections = [replace(section, aside=True) for section in sections]
        if controls is None:
            sections = [Section("metrics", "What the labels show", "", [self.intervals()], self.details(False)[1:])]
        return Report(
            subject=f"Finding {model.classes.plurals[0]}",
            cases=model.rows,
            cards=[*cards.of_labels(model), *cards.of_two_classes(model.decided, self.expected, self.rival)],
            controls=controls,
            sections=sections,
            methods=[self.rows_line, *(methods.methods_of(model, controls) if controls else ())],
            settings=methods.settings_of(model) | self.common_settings(),
        )


def own_thresholds(model: Model) -> Page:
    """Those of the metrics shown that settle their own."""
    rules = {metric.name: model.own_rule(metric) for metric in model.picked} if isinstance(model, ScoredModel) else {}
    whose = f" of {quoted(model.name)}" if model.name else ""
    return [Text(f"In these rows, {name}{whose} is at {rule}.", "aside") for name, rule in rules.items() if rule]


def _more_of_scores(model: ScoredModel, mann_whitney_p: float | None) -> Page:
    page: Page = []
    if mann_whitney_p is not None:
        page.append(Text(f"Mann-Whitney test that the two classes score alike: {p_text(mann_whitney_p)}."))
    curve = curves.with_cost_ranges(curves.hull_table(model.scored, model.scenario), model)
    # Of a long hull, the corners that cover the widest ranges.
    width = pl.col("probability_cost_to") - pl.col("probability_cost_from")
    widest = curve.with_row_index().top_k(12, by=width).sort("index").to_dicts()
    rows = [[str(row["threshold" if row["rule"] == "model" else "rule"]), *phrases.ranges(row, row)] for row in widest]
    part = f" (the {len(widest)} widest of {len(curve)} ranges)" if len(widest) < len(curve) else ""
    page.append(Text(f"The cheapest threshold, by costs and by prevalence{part}", "lead"))
    page.append(Table(["threshold", *phrases.RANGE_TITLES], rows))
    if model.as_probabilities.scored.within_unit_range:
        calibration = CalibrationSummary(Reliability(model))
        page += [Text(calibration.lead, "lead"), *calibration.details(True)]
    return page


def binary_facts(model: BinaryModel, estimates: Mapping[str, Estimate]) -> Facts:
    scenario, decided = model.scenario, model.decided
    facts: Facts = {
        "rows": int(model.rows),
        "positives": int(model.class_rows[0]),
        "negatives": int(model.class_rows[1]),
        "dropped": model.metadata.dropped,
        **labelling.facts(model),
        "positive_label": model.classes.positive,
        "negative_label": model.classes.negative,
        "sample_prevalence": model.sample_prevalence,
        "prevalence": model.prevalence,
        "confidence_level": scenario.confidence_level,
        "threshold": model.threshold,
        "confusion": None if decided is None else dict(zip(CELLS, decided.cells, strict=True)),
        "metrics": phrases.as_facts(estimates),
        "baseline": _baseline_facts(model),
    }
    if decided is not None and (abstained := decided.abstained_cells) is not None:
        facts["abstained"] = dict(zip(("positives", "negatives"), abstained, strict=True))
    if scenario.costs is not None:
        facts["costs"] = scenario.costs.to_dict()
    if scenario.prevalence_estimate is not None:
        facts["prevalence_estimate"] = scenario.prevalence_estimate.to_dict()
    if isinstance(model, ScoredModel):
        facts["threshold_assumed"] = model.rule is not None and model.rule.origin == "assumed"
        facts["lower_is_positive"] = model.scored.scale.lower_is_positive
    return facts


def _baseline_facts(model: BinaryModel) -> Facts:
    baseline, decided, priced = model.baseline, model.decided, model.scenario.costs is not None
    p_value = None if decided is None or decided.reviews else baseline.accuracy_p(decided.matrix)
    facts: Facts = {"accuracy": baseline.accuracy, "p_value": p_value}
    if priced:
        facts |= {"expected_cost": baseline.cost, "savings": decided and decided.savings}
    values = {metric.name: baseline.values(metric) for metric in of_kind("threshold") if priced or not metric.priced}
    for side, rule in enumerate(("flag_nothing", "flag_everything")):
        facts[rule] = {name: both[side] for name, both in values.items()}
    return facts
