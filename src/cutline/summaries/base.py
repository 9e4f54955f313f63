"""What the summaries of classifiers share: their charts, and the sentences about their rows."""

from abc import abstractmethod
from collections.abc import Sequence

from cutline import __version__
from cutline.analysis.model import Model
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import listed, percent, quoted
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import CUSTOMARY
from cutline.metrics.record import Metric
from cutline.render.figures import Figure, Intervals, Matrix
from cutline.render.summary import Report, Summary
from cutline.summaries import labelling
from cutline.summaries.charts.catalogue import CURVES, check_settings, curves_of
from cutline.summaries.charts.subject import Subject
from cutline.summaries.phrases import sentences


class ChartedSummary(Summary):
    @abstractmethod
    def subject(self, chart: str) -> Subject:
        """The classifiers that a chart of curves draws."""

    @abstractmethod
    def confusion(self, rates: bool) -> Matrix: ...

    @abstractmethod
    def intervals(self, metrics: Sequence[str] = ()) -> Intervals: ...

    @property
    @abstractmethod
    def context(self) -> str:
        """Which rows it is about, and at which threshold."""

    @property
    @abstractmethod
    def caption(self) -> str:
        """Which model and threshold a report's figures are for, where its headline is about something else."""

    @abstractmethod
    def report(self, asked: Sequence[Metric] = ()) -> Report:
        """The controls also show the `asked` metrics."""

    def about(self, names: Sequence[str]) -> "ChartedSummary":
        """With a report's figures for the best of these, where it has several models."""
        return self

    def figure(self, chart: str, metrics: Sequence[str] = ()) -> Figure:
        if chart == "timeline":
            raise InputError("Only a monitor has a timeline.")
        check_settings(chart, metrics)
        if chart == "intervals":
            return self.intervals(list(dict.fromkeys(metrics)))
        if chart == "review":
            raise InputError("The chart review is for one model of many classes. The chart scores shows a band.")
        if chart not in CURVES:
            return self.confusion(chart == "confusion_rates")
        return curves_of(chart, self.subject(chart), metrics)


class ModelSummary(ChartedSummary):
    """Of one classifier."""

    model: Model

    @property
    @abstractmethod
    def rows_sentences(self) -> str: ...

    @lazy
    def rows_line(self) -> str:
        methods = [CUSTOMARY[method] for method in sorted(self.model.scenario.methods)]
        customary = f"Intervals are {listed(methods)}." if methods else ""
        return sentences(self.rows_sentences, *labelling.described(self.model), customary)

    @property
    def context(self) -> str:
        rule = self.model.rule
        if rule is None:
            return self.rows_line
        return f"Flagged: {rule}{' (threshold assumed)' if rule.origin == 'assumed' else ''}. {self.rows_line}"

    @property
    def caption(self) -> str:
        model = self.model
        whose = f" for {quoted(model.name)}" if model.name else ""
        where = "" if model.rule is None else f" at the threshold {model.threshold}"
        return f"The figures below are{whose}{where}." if whose or where else ""

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return tuple(self.model.findings())

    def estimates(self, metrics: Sequence[Metric]) -> dict[str, Estimate]:
        return {metric.name: self.model.interval(metric) for metric in metrics}

    def common_settings(self) -> dict[str, str]:
        scenario, paths = self.model.scenario, self.model.metadata.paths
        files = {"Data": listed([path.name for path in paths], 4)} if paths else {}
        confidence = {"Confidence": percent(scenario.confidence_level), "Seed": str(scenario.random_state)}
        return confidence | files | {"Made with": f"cutline {__version__}"}
