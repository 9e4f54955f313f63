"""A classifier of many classes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option, spelled
from cutline.basics.wording import listed, nearest, quoted
from cutline.counts.contingency import PREDICTED, ContingencyTable
from cutline.decisions.cheapest import cheapest_decisions
from cutline.decisions.gate import ConditionResult, judge
from cutline.decisions.goals import Condition, parse_requirement
from cutline.inference.base import Inference
from cutline.inference.class_matrix import ClassInference
from cutline.inference.class_scores import ClassScoreInference
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.inputs.labels import Matcher
from cutline.inputs.population import Population, as_cost_matrix, as_priors, typed_matrix
from cutline.inputs.request import CLUSTER, TRUTH
from cutline.metrics import multiclass as metrics
from cutline.metrics import names, threshold
from cutline.metrics.record import Metric
from cutline.results import class_findings, class_summary, findings
from cutline.results.base import Metadata, Result, estimates_table
from cutline.results.check import Check
from cutline.results.classes import EachClass
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation

_OF_CLASSES = ("precision", "recall", "f1", "specificity")
_AVERAGED = [f"{how}_{of}" for of in ("precision", "sensitivity", "f1", "specificity") for how in metrics.AVERAGES]


class Multiclass(Result):
    """A confusion matrix of many classes, with the truth in rows. Indexing by label gives a class against the rest.

    Metrics are attributes: `accuracy`, `balanced_accuracy`, `kappa`, `mcc`, `macro_f1`, `weighted_recall` and so on.

    >>> import cutline as cl
    >>> mc = cl.Multiclass([[8, 2, 0], [1, 6, 3], [0, 0, 5]], labels=["cat", "dog", "fox"])
    >>> mc.accuracy, mc["dog"].precision, round(mc.macro_f1, 3)
    (0.76, 0.75, 0.759)
    """

    _evidence: ClassInference
    _scores: ClassScoreInference | None
    # What comparisons and slices ask of any model.
    threshold = None

    def __init__(
        self,
        matrix: Any,
        labels: Sequence[Any] | None = None,
        *,
        priors: Any = None,
        costs: Any = None,
        confidence_level: float = 0.95,
        random_state: int = 0,
    ) -> None:
        counts, population = typed_matrix(matrix, labels)
        truth, predicted = np.nonzero(counts)
        cells = ContingencyTable({TRUTH: truth, PREDICTED: predicted}, {"cases": counts[truth, predicted]})
        setting = Scenario.of(None, None, confidence_level, random_state)
        self._set(_evidence=ClassInference(cells, population.stated(priors, costs), setting), _scores=None)

    @classmethod
    def _of(
        cls,
        cells: ContingencyTable,
        probabilities: Array | None,
        population: Population,
        setting: Scenario,
        about: Metadata,
    ) -> Self:
        """With `probabilities`, `cells` has an entry for each row."""
        made = cls.__new__(cls)
        scores = None if probabilities is None else ClassScoreInference(cells, probabilities, population, setting)
        evidence = ClassInference(cells.only(TRUTH, PREDICTED, CLUSTER), population, setting)
        made._set(_evidence=evidence, _scores=scores, _about=about)
        return made

    def _under(self, population: Population, setting: Scenario | None = None) -> Self:
        scores = self._scores
        cells, probabilities = (self._evidence.cells, None) if scores is None else (scores.given, scores.probabilities)
        return self._of(cells, probabilities, population, setting or self._setting, self._about)

    @property
    def _setting(self) -> Scenario:
        return self._evidence.scenario

    @property
    def _population(self) -> Population:
        return self._evidence.population

    @property
    def _clustered(self) -> bool:
        return CLUSTER in self._evidence.cells.keys

    @cached_property
    def _each(self) -> EachClass:
        return EachClass(self._evidence, self._scores, self._about)

    def _probabilities(self, needed_for: str) -> ClassScoreInference:
        if self._scores is None:
            how = spelled("Pass cl.multiclass a column of them for each class", "Name their columns with --proba")
            raise InputError(f"{needed_for} needs probabilities, and there are only predicted labels. {how}.")
        return self._scores

    def _evidence_for(self, metric: Metric) -> Inference:
        if metric in metrics.OF_A_SCALE and not self._population.ordered:
            raise InputError(
                f"{metric.name} needs the classes' order. List them from low to high with {option('labels')}."
            )
        if metric is metrics.expected_cost and self._population.costs is None:
            raise InputError(f"expected_cost needs a matrix of costs: give {spelled('costs=', '--cost-matrix')}.")
        return self._evidence if metric.kind == "threshold" else self._probabilities(metric.name)

    def _value(self, metric: Metric) -> float:
        return float(self._evidence_for(metric).value(metric))

    def __getattr__(self, name: str) -> float:
        if name.startswith("_") or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        try:
            return self._value(metrics.lookup(name))
        except InputError as error:
            raise AttributeError(str(error)) from None

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._metrics]

    def _place(self, label: Any) -> int:
        if (found := Matcher(self.labels).find(label)) is None:
            hint = nearest(str(label), map(str, self.labels))
            raise InputError(f"There is no class {quoted(label)} among {listed([quoted(x) for x in self])}.{hint}")
        return self.labels.index(found)

    def __getitem__(self, label: Any) -> Confusion:
        return self._each.confusion(self._place(label))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._population.labels)

    def __len__(self) -> int:
        return len(self._population)

    @property
    def labels(self) -> list[Any]:
        """The classes, in the order of the matrix's rows and columns."""
        return list(self._population.labels)

    @cached_property
    def _with_unmatched(self) -> Array:
        cells = self._evidence.cells.only(TRUTH, PREDICTED)
        whole = not cells.weighted and cells["cases"].sum() < 2**62
        matrix = np.zeros((len(self), len(self) + 1), np.int64 if whole else float)
        matrix[cells.keys[TRUTH], cells.keys[PREDICTED]] = cells["weight"]
        matrix.flags.writeable = False
        return matrix

    @property
    def matrix(self) -> Array:
        """The test set's counts, or sums of weights, whatever the priors. The truth is in rows."""
        return self._with_unmatched[:, :-1]

    @property
    def unmatched(self) -> Array:
        """For each true class, the predictions that name no class. They are mistakes, but in no column of `matrix`."""
        return self._with_unmatched[:, -1]

    @property
    def priors(self) -> dict[Any, float]:
        """The classes' shares that the metrics are stated for."""
        stated = self._population.priors
        return dict(zip(self, (self._evidence.shares if stated is None else stated).tolist(), strict=True))

    @property
    def dropped(self) -> int:
        """How many rows were left out for a missing value."""
        return self._about.dropped

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        found = [*class_findings.of_classes(self._evidence, self._each), *class_findings.of_baseline(self._evidence)]
        return (*self._about.findings, *found, *(class_findings.of_probabilities(self._scores) if self._scores else ()))

    def average(self, metric: str, how: str = "macro") -> float:
        """A metric's "macro", "weighted" or "micro" average. For its interval, ask for such as "macro_f1".

        >>> import cutline as cl
        >>> cl.multiclass([0, 0, 0, 1, 2], [0, 0, 0, 1, 1]).average("recall", "weighted")
        0.8
        """
        if how not in metrics.AVERAGES:
            raise InputError(f"An average is 'macro', 'weighted' or 'micro', but this one is {quoted(how)}.")
        return self._value(metrics.averaged(names.lookup(metric), how))

    def weighted_kappa(self, weights: str = "quadratic") -> float:
        """Kappa with "linear" or "quadratic" weights on how many places apart two `labels` are.

        >>> import cutline as cl
        >>> round(cl.multiclass([1, 2, 5, 5], [1, 5, 2, 5], labels=[1, 2, 3, 4, 5]).weighted_kappa("quadratic"), 4)
        0.2941
        """
        if weights not in ("linear", "quadratic"):
            raise InputError(f"Kappa's weights are 'linear' or 'quadratic', but these are {quoted(weights)}.")
        return self._value(metrics.lookup(f"{weights}_kappa"))

    def top_k(self, k: int) -> float:
        """How often the truth is among the `k` likeliest classes. For its interval, ask for "top_3_accuracy".

        >>> import cutline as cl
        >>> cl.multiclass([0, 1, 2], [[0.6, 0.3, 0.1], [0.5, 0.4, 0.1], [0.5, 0.3, 0.2]]).top_k(2)
        0.6666666666666666
        """
        if not isinstance(k, int | np.integer) or k < 1:
            raise InputError(f"k is a whole number from 1 up, but is {quoted(k)}.")
        return self._value(metrics.top_k(min(int(k), len(self))))

    def interval(self, metric: str) -> Estimate:
        """A metric with its interval.

        >>> import cutline as cl
        >>> cl.Multiclass([[8, 2, 0], [1, 6, 3], [0, 0, 5]]).interval("accuracy")
        0.760 (95% interval 0.549 to 0.906, clopper-pearson)
        """
        known = metrics.lookup(metric)
        return self._evidence_for(known).interval(known)

    def evaluation(self, label: Any) -> Evaluation:
        """One class's column of probabilities against the rest: its curves, its calibration and its own threshold.

        >>> import cutline as cl
        >>> cl.multiclass([0, 1, 2], [[0.6, 0.3, 0.1], [0.5, 0.4, 0.1], [0.5, 0.3, 0.2]]).evaluation(2).roc_auc
        1.0
        """
        self._probabilities("A class's evaluation")
        return self._each.evaluation(self._place(label))

    def at_priors(self, priors: Any) -> Self:
        """The same classifier in a population with another mix of classes, given by label or in the labels' order.

        >>> import cutline as cl
        >>> round(cl.Multiclass([[9, 1], [5, 5]], labels=["a", "b"]).at_priors({"a": 0.9, "b": 0.1}).accuracy, 2)
        0.86
        """
        return self._under(replace(self._population, priors=as_priors(priors, self.labels)))

    def with_costs(self, costs: Any) -> Self:
        """With a matrix of costs, whose rows are the truth, or with `{actual: {predicted: cost}}`.

        >>> import cutline as cl
        >>> cl.Multiclass([[9, 1], [5, 5]]).with_costs([[0, 10], [2, 0]]).expected_cost
        1.0
        """
        return self._under(replace(self._population, costs=as_cost_matrix(costs, self.labels)))

    def cheapest(self) -> Self:
        """The same rows, each given the decision that its probabilities and the costs make cheapest, not the likeliest.

        >>> import cutline as cl
        >>> mc = cl.multiclass(["ill", "well"], [[0.3, 0.7], [0.05, 0.95]], costs=[[0, 10], [1, 0]])
        >>> mc.decisions.to_list(), mc.cheapest().decisions.to_list(), mc.cheapest().expected_cost
        (['well', 'well'], ['ill', 'well'], 0.0)
        """
        return self._cheapest_for(self._evidence.shares)

    def _cheapest_for(self, shares: Array) -> Self:
        scores = self._probabilities("The cheapest decision")
        self._evidence_for(metrics.expected_cost)
        if scores.improper:
            raise InputError(f"The cheapest decision needs probabilities, but {scores.improper}.")
        decided = {PREDICTED: cheapest_decisions(scores.probabilities, shares, self._population)}
        rows = replace(scores.given, keys=scores.given.keys | decided)
        return self._of(rows, scores.probabilities, self._population, self._setting, self._about)

    @cached_property
    def _cheapest_cost(self) -> Estimate | None:
        possible = self._scores is not None and self._population.costs is not None and not self._scores.improper
        return self.cheapest().interval("expected_cost") if possible else None

    @property
    def decisions(self) -> pl.Series:
        """The class that its probabilities give each row, leaving out rows that were dropped or weigh nothing."""
        places = self._probabilities("Each row's decision").given.keys[PREDICTED]
        return class_summary.labelled(self._evidence, places).alias("decision")

    def most_confused(self, pairs: int = 10) -> pl.DataFrame:
        """The commonest mistakes, each with its `share` of the actual class.

        >>> import cutline as cl
        >>> cl.Multiclass([[8, 2, 0], [1, 6, 3], [0, 0, 5]], labels=["cat", "dog", "fox"]).most_confused(1).rows()
        [('dog', 'fox', 3, 0.3)]
        """
        if not isinstance(pairs, int | np.integer) or pairs < 0:
            raise InputError(f"The number of pairs is a whole number from 0 up, but is {quoted(pairs)}.")
        return class_summary.confused_table(self._evidence, pairs)

    def check(self, requirement: str, *, guarantee: bool = True) -> Check:
        """Whether the population meets a requirement. A metric such as "recall" must hold in every class that occurs.

        >>> import cutline as cl
        >>> mc = cl.Multiclass([[80, 20, 0], [10, 60, 30], [0, 0, 50]])
        >>> mc.check("macro_f1 >= 0.7").status, mc.check("recall >= 0.7").status
        ('met', 'unproven')
        """
        conditions = parse_requirement(requirement, _of_all_or_each)
        claims = [claim for condition in conditions for claim in self._claims(condition)]
        verdicts: list[ConditionResult] = [
            replace(judge(condition, evidence, guarantee, len(claims)), subject=subject)
            for condition, evidence, subject in claims
        ]
        check = Check(self, verdicts, guarantee, findings.of_guarantee(self._clustered, guarantee))
        check._set(_each="class")
        return check

    def _claims(self, condition: Condition) -> list[tuple[Condition, Inference, str | None]]:
        if isinstance(metric := condition.metric, metrics.ClassMetric):
            return [(condition, self._evidence_for(metric), None)]
        occurring, names = self._each.table["cases"][:3].any(axis=0), class_summary.class_names(self._population.labels)
        return [(condition, self._each.confusion(k)._evidence, names[k]) for k in np.flatnonzero(occurring).tolist()]

    @cached_property
    def _metrics(self) -> list[str]:
        """All that summaries show."""
        shown = ["accuracy", "error_rate", "balanced_accuracy", "kappa", "mcc", *_AVERAGED]
        shown += ["linear_kappa", "quadratic_kappa"] * self._population.ordered
        shown += ["expected_cost"] * (self._population.costs is not None)
        if self._scores is not None:
            shown += [f"top_{k}_accuracy" for k in (2, 3, 5) if k < len(self)]
            shown += ["log_loss", "macro_roc_auc", "weighted_roc_auc"]
        return shown

    def _estimates(self, *metrics: str) -> dict[str, Estimate]:
        return {name: self.interval(name) for name in metrics or self._metrics}

    def summary(self, *metrics: str) -> pl.DataFrame:
        """A row for each metric of all classes together, or for those named, with its interval.

        >>> import cutline as cl
        >>> cl.Multiclass([[9, 1], [5, 5]]).summary("accuracy").select("metric", "value").rows()
        [('accuracy', 0.7)]
        """
        return estimates_table(self._estimates(*metrics))

    def table(self, *metrics: str) -> pl.DataFrame:
        """A row for each class against the rest, with the usual metrics or those named, and their intervals.

        >>> import cutline as cl
        >>> cl.Multiclass([[9, 1], [5, 5]], labels=["a", "b"]).table("recall").select("class", "rows", "recall").rows()
        [('a', 10, 0.9), ('b', 10, 0.5)]
        """
        named = {name: names.lookup(name) for name in metrics or _OF_CLASSES}
        for metric in named.values():
            if metric is threshold.expected_cost:
                raise InputError("Costs belong to the whole matrix, not to one class. Use .expected_cost.")
            if metric.kind != "threshold":
                self._probabilities(metric.name)
        return class_summary.class_table(self._evidence, self._each, named)

    def to_dict(self) -> dict[str, Any]:
        return class_summary.summary(self)


def _of_all_or_each(name: str) -> Metric:
    binary = names.find(name)
    of_each = binary is not None and binary.kind == "threshold" and metrics.find(name) is None
    return binary if binary is not None and of_each else metrics.lookup(name)
