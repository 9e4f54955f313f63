"""Whether a model's probabilities can be taken at face value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cutline.analysis.calibration import Reliability
from cutline.analysis.missing import unanswered_rows
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import spelled
from cutline.basics.wording import cell, figure, quoted
from cutline.decisions.gate import Status
from cutline.inference.calibration_line import LEFT_OUT
from cutline.inference.estimate import Estimate
from cutline.metrics.record import of_kind
from cutline.render.blocks import Page, Table, Text
from cutline.render.figures import Figure
from cutline.render.summary import Facts, Report, Section, Summary, Verdict
from cutline.summaries import phrases
from cutline.summaries.charts import intervals, scores
from cutline.summaries.charts.catalogue import CURVES, curves_of
from cutline.summaries.charts.subject import Subject

_ANSWERS = {"calibrated": "Calibrated.", "miscalibrated": "Not calibrated.", "unproven": "Cannot tell."}
_HEADLINES: dict[str, tuple[Status, str]] = {
    "calibrated": ("met", "The scores can be read as probabilities."),
    "miscalibrated": ("failed", "The scores cannot be read as probabilities."),
    "unproven": ("unproven", "Cannot tell whether the scores can be read as probabilities."),
}
_IDEAL = {"ece": "0", "slope": "1", "intercept": "0"}


class CalibrationSummary(Summary):
    def __init__(self, reliability: Reliability) -> None:
        self.reliability, self.model = reliability, reliability.model

    @property
    def lead(self) -> str:
        if self.reliability.reason:
            return f"Calibration is undefined, as {self.reliability.reason}."
        return f"{_ANSWERS[self.model.calibration.status]} {self.model.calibration.reason}"

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        rows = [*self.model.metadata.findings, *self.model.label_bias, *unanswered_rows(self.model.unanswered)]
        return (*rows, *self.model.miscalibration(of_kind("probability")), *self.reliability.left_out)

    def finding_blocks(self, everything: bool = False) -> Page:
        """The lead has said what is miscalibrated, and the details what is left out."""
        return [Text(own.message, "finding") for own in self.findings if own.code not in ("miscalibrated", LEFT_OUT)]

    @property
    def _left_out(self) -> Page:
        return [Text(finding.message, "finding") for finding in self.reliability.left_out]

    def _table(self, estimates: Mapping[str, Estimate]) -> Table:
        rows = [[name, cell(own.value), own.span, _IDEAL.get(name, "")] for name, own in estimates.items()]
        return Table(["", "value", phrases.interval_title(self.model.scenario.confidence_level), "if calibrated"], rows)

    def details(self, everything: bool) -> Page:
        if self.reliability.reason:
            return []
        estimates = self.reliability.estimates()
        parts = {name: figure(part) for name, part in self.reliability.decomposition().items()}
        decomposed = (
            f"The Brier score is {parts['uncertainty']} for uncertainty, less {parts['discrimination']} for "
            f"discrimination, plus {parts['miscalibration']} for miscalibration."
        )
        return [self._table(estimates), Text(decomposed), *self._left_out, *phrases.undefined_notes(estimates)]

    def facts(self) -> Facts:
        undefined = self.reliability.reason is not None
        return {
            "verdict": None if undefined else self.model.calibration.status,
            "metrics": phrases.as_facts(self.reliability.estimates()),
            "decomposition": self.reliability.decomposition(),
            "curve": self.reliability.curve(),
        }

    def figure(self, chart: str, metrics: Sequence[str] = ()) -> Figure:
        if chart == "prevalence":
            how = spelled("evaluation.plot.prevalence(threshold=...)", "`cutline evaluate` with --threshold")
            raise InputError(f"Calibration has no threshold, which the chart prevalence needs. Use {how}.")
        if chart in CURVES:
            return curves_of(chart, Subject.of_one(self.model), metrics)
        if chart != "intervals":
            raise InputError("Calibration has no threshold, so it has no chart of a confusion matrix.")
        named = {name: self.reliability.interval(name) for name in metrics} or self.reliability.estimates()
        return intervals.of_one(named, ["brier", "ece"], self.model.scenario)

    def section(self) -> Section:
        whose = f" of {quoted(self.model.name)}" if self.model.name else ""
        title = f"Can the scores{whose} be read as probabilities?"
        if self.reliability.reason:
            return Section("calibration", title, f"No: {self.reliability.reason}.")
        how_to_read = (
            f"If the scores are probabilities, then 30% of the cases that score 0.3 are "
            f"{self.model.classes.plurals[0]}, and the curve follows the dashed line. Choosing a threshold does not "
            "depend on that."
        )
        estimates = {metric.name: self.model.interval(metric) for metric in of_kind("probability")}
        certain = "The log loss is infinite, as a score of exactly 0 or 1 was wrong for at least one case."
        endless = [Text(certain)] if math.isinf(estimates["log_loss"].value) else []
        figures = [scores.calibration(Subject.of_one(self.model))]
        details = [self._table(estimates), *endless, *self._left_out, Text(how_to_read)]
        return Section("calibration", title, self.lead, figures, details)


class CalibrationReport(CalibrationSummary):
    """The report of the model, headed by the answer on its calibration."""

    def __init__(self, reliability: Reliability, of_model: Summary) -> None:
        super().__init__(reliability)
        self._of_model = of_model

    @property
    def verdict(self) -> Verdict:
        status = "unproven" if self.reliability.reason else self.model.calibration.status
        tone, headline = _HEADLINES[status]
        return Verdict(_ANSWERS[status].rstrip("."), tone, headline, [self.lead, self._of_model.verdict.headline])

    def report(self) -> Report:
        report = self._of_model.report()
        return replace(report, sections=[replace(section, aside=False) for section in report.sections])
