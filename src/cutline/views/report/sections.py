"""The parts of a report that appear when they apply, and that no control changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cutline.basics.wording import listed, quoted
from cutline.results.check import Check
from cutline.results.comparison import Comparison
from cutline.results.evaluation import Evaluation
from cutline.results.slices import Slices
from cutline.views.blocks import Page, Table, Text
from cutline.views.charts import populations, scores, summaries, tradeoffs
from cutline.views.charts.figures import Figure
from cutline.views.charts.subject import Subject
from cutline.views.pages import comparison, groups, page_of
from cutline.views.pages.common import cell, interval_title
from cutline.views.report.focus import Focus


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    lead: str
    figures: Sequence[Figure]
    details: Page


def sections_of(check: Check | None, models: Comparison | None, slices: Slices | None) -> Iterator[Section]:
    if check is not None:
        yield _requirement(check)
    if models is not None:
        yield _models(models)
    if slices is not None:
        yield _groups(slices)


def _requirement(check: Check) -> Section:
    lead = (
        "Each condition is judged by its one-sided bound." if check.guarantee else "Only this sample's values decide."
    )
    tables: Page = [block for block in page_of(check, False) if isinstance(block, Table)]
    return Section("requirement", "Is the requirement met?", lead, [], tables)


def _models(models: Comparison) -> Section:
    subject = Subject(models)
    figures: list[Figure] = [summaries.intervals(subject)]
    if models._has_cost_curve:
        figures += [tradeoffs.roc(subject), tradeoffs.precision_recall(subject), populations.cost_curve(subject)]
    details = [
        block for block in page_of(models, False)[1:] if isinstance(block, Table) or block.style in ("plain", "aside")
    ]
    return Section("comparison", "Which model is better?", comparison.verdict(models), figures, details)


def _groups(slices: Slices) -> Section:
    sizes = slices.table(slices._watched[0]).sort("rows", descending=True, maintain_order=True).select("group", "rows")
    figure = summaries.intervals(Subject(slices))
    counts = listed([f"{count:,} in {quoted(group)}" for group, count in sizes.rows()], 12)
    figure = replace(figure, notes=[*figure.notes, f"Cases: {counts}."])
    return Section("groups", "Does it work as well in every group?", groups.verdict(slices), [figure], [])


def calibration_of(focus: Focus) -> Iterator[Section]:
    """Without the logistic line, which takes longer to fit than all the rest of a report."""
    if not isinstance(focus.model, Evaluation) or focus.model.calibration().reason:
        return
    calibration, positives = focus.model.calibration(), focus.model._about.classes.plurals[0]
    whose = "" if focus.comparison is None else f" of {quoted(focus.comparison.ranking[0])}"
    answer = "No." if calibration.findings else "No miscalibration that matters is proven."
    lead = f"{answer} On average, the stated probabilities are off by {cell(calibration.ece)}."
    estimates = {name: calibration.interval(name) for name in ("ece", "brier", "log_loss")}
    details: Page = [
        Table(
            ["lower is better", "value", interval_title(focus.model._setting.confidence_level)],
            [[name, cell(estimate.value), estimate.span] for name, estimate in estimates.items()],
        ),
        Text(
            f"If the scores are probabilities, then 30% of the cases that score 0.3 are {positives}, and the curve "
            "follows the dashed line. Choosing a threshold does not depend on that."
        ),
    ]
    figures = [scores.calibration(Subject(focus.model))]
    yield Section("calibration", f"Can the scores{whose} be read as probabilities?", lead, figures, details)
