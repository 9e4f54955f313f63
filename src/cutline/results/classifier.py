"""What the results of one classifier share: its metrics, as attributes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Generic, Self, TypeVar

from cutline.analysis import gate
from cutline.analysis.binary import BinaryModel
from cutline.analysis.model import Model
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.wording import listed, quoted
from cutline.inference.estimate import Estimate
from cutline.metrics.ranking import gini, roc_auc
from cutline.results.base import Measured
from cutline.results.check import Check
from cutline.summaries.base import ModelSummary
from cutline.summaries.dispatch import summary_of

Analysed = TypeVar("Analysed", bound=Model, covariant=True)
Binary = TypeVar("Binary", bound=BinaryModel, covariant=True)
Methods = str | Sequence[str] | None


def methods_of(given: Methods) -> list[str]:
    return [str(method).lower() for method in ([given] if isinstance(given, str) else given or ())]


class Classifier(Measured, Generic[Analysed]):
    # What it is the public face of.
    analysis: Analysed

    @classmethod
    def of(cls, model: Model) -> Self:
        made = cls.__new__(cls)
        vars(made)["analysis"] = model
        return made

    @lazy
    def overview(self) -> ModelSummary:
        return summary_of(self.analysis.shown)

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.analysis.metadata.paths

    @property
    def dropped(self) -> int:
        """How many rows were left out for a missing value."""
        return self.analysis.metadata.dropped

    @property
    def threshold(self) -> float | None:
        """The one that summaries show: as given, or else 0.5 if the scores can be probabilities."""
        return self.analysis.shown.threshold

    def _measure(self, name: str) -> Callable[[], float]:
        metric = self.analysis.lookup(name)
        return partial(self.analysis.inference(metric).value, metric)

    def __dir__(self) -> Iterable[str]:
        names = (name for metric in self.analysis.metrics for name in (metric.name, *metric.aliases))
        return [*super().__dir__(), *filter(str.isidentifier, names)]

    def interval(self, metric: str) -> Estimate:
        """A metric with its interval.

        >>> import cutline as cl
        >>> cl.Confusion(tp=158, fp=14, fn=22, tn=264).interval("accuracy")
        0.921 (95% interval 0.893 to 0.944, clopper-pearson)
        """
        return self.analysis.interval(self.analysis.lookup(metric))

    def showing(self, *metrics: str, method: Methods = ()) -> Self:
        """With these metrics in its page, tables and charts. `method` is "delong", "wilson" or a list of both.

        >>> import cutline as cl
        >>> paper = cl.Confusion(tp=8, fp=1, fn=2, tn=9).showing("recall", "dor", method="wilson")
        >>> paper.table().select("metric", "method").rows()
        [('sensitivity', 'wilson'), ('diagnostic_odds_ratio', 'dirichlet')]
        """
        return self.of(self.analysis.showing(metrics, methods_of(method)))

    def check(self, requirement: str, *, guarantee: bool = True) -> Check:
        """Whether the population meets a requirement. With `guarantee=False`, whether this sample does.

        With many classes, a metric without an average, such as "recall", must hold in every class.

        >>> import cutline as cl
        >>> cl.Confusion(tp=158, fp=14, fn=22, tn=264).check("precision >= 0.85 and recall >= 80%").status
        'met'
        """
        return Check(gate.check(self.analysis, requirement, guarantee, "class"), self, summary_of(self.analysis))

    def _estimates(self, names: tuple[str, ...]) -> dict[str, Estimate]:
        shown = self.analysis.shown
        return {name: shown.interval(metric) for name, metric in shown.named(names, shown.metrics).items()}


class BinaryClassifier(Classifier[Binary]):
    def __getitem__(self, name: str) -> float:
        return self.analysis.value(self.analysis.lookup(name))

    def interval(self, metric: str, *, method: str | None = None) -> Estimate:
        """A metric with its interval. `method` may ask for "delong" for the AUC, or "wilson" for a share of rows.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).interval("recall", method="wilson")
        0.800 (95% interval 0.490 to 0.943, wilson)
        """
        model, known, asked = self.analysis, self.analysis.lookup(metric), str(method).lower()
        if method is None:
            return model.interval(known)
        if asked == "wilson" and known.among:
            # It refuses rows that Wilson's interval is not for, and says what to do.
            model.showing((), [asked])
        own = model.inference(known).method(known)
        customary = {"delong": known in (roc_auc, gini), "wilson": own == "clopper-pearson"}
        offered = [own.partition(",")[0], *filter(customary.get, customary)]
        if asked not in offered:
            has = f"{'' if offered[1:] else 'only '}{listed([quoted(name) for name in offered])}"
            raise InputError(f"There is no method {quoted(method)} for {known.name}, which has {has}.")
        return model.under(replace(model.scenario, methods=frozenset({asked}))).interval(known)

    @property
    def prevalence(self) -> float:
        """The share of positives that the metrics are stated for."""
        return self.analysis.prevalence

    def at_prevalence(self, prevalence: float | Estimate | None) -> Self:
        """The same classifier in a population with another share of positives.

        >>> import cutline as cl
        >>> round(cl.Confusion(tp=9, fp=2, fn=1, tn=8).at_prevalence(0.01).precision, 4)
        0.0435
        """
        return self.of(self.analysis.restated(prevalence))
