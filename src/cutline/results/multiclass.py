"""A classifier of many classes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self, overload

import numpy as np
import polars as pl

from cutline.analysis import class_tables
from cutline.analysis.class_calibration import ClassReliability
from cutline.analysis.class_review import ReviewChoice
from cutline.analysis.multiclass import MulticlassModel
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.wording import listed, nearest, quoted
from cutline.counts.columns import MemoryColumns
from cutline.counts.contingency import PREDICTED, ContingencyTable
from cutline.inference.scenario import Scenario
from cutline.inputs.labels import Matcher
from cutline.inputs.population import as_cost_matrix, typed_matrix
from cutline.inputs.request import TRUTH
from cutline.metrics import multiclass as metrics
from cutline.metrics import names
from cutline.results.base import estimates_table
from cutline.results.calibration import Calibration, ClassCalibration
from cutline.results.classifier import Classifier
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.review import Review

_OF_CLASSES = ("precision", "recall", "f1", "specificity")


class Multiclass(Classifier[MulticlassModel]):
    """A confusion matrix of many classes, with the truth in rows. Indexing by label gives a class against the rest.

    Metrics are attributes: `accuracy`, `balanced_accuracy`, `kappa`, `mcc`, `macro_f1`, `weighted_recall` and so on.

    >>> import cutline as cl
    >>> mc = cl.Multiclass([[8, 2, 0], [1, 6, 3], [0, 0, 5]], labels=["cat", "dog", "fox"])
    >>> mc.accuracy, mc["dog"].precision, round(mc.macro_f1, 3)
    (0.76, 0.75, 0.759)
    """

    # The commonest, for editors to complete.
    accuracy: float
    balanced_accuracy: float
    macro_f1: float

    def __init__(
        self,
        matrix: object,
        labels: Sequence[object] | None = None,
        *,
        priors: object = None,
        costs: object = None,
        confidence_level: float = 0.95,
        random_state: int = 0,
    ) -> None:
        counts, population = typed_matrix(matrix, labels)
        truth, predicted = np.nonzero(counts)
        cells = ContingencyTable({TRUTH: truth, PREDICTED: predicted}, {"cases": counts[truth, predicted]})
        scenario = Scenario.of(None, None, confidence_level, random_state)
        self._set(analysis=MulticlassModel(cells=cells, population=population.stated(priors, costs), scenario=scenario))

    def _place(self, label: object) -> int:
        if (found := Matcher(self.labels).find(label)) is None:
            hint = nearest(str(label), map(str, self.labels))
            raise InputError(f"There is no class {quoted(label)} among {listed([quoted(x) for x in self])}.{hint}")
        return self.labels.index(found)

    def __getitem__(self, label: object) -> Confusion:
        return Confusion.of(self.analysis.decided_class(self._place(label)))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.analysis.labels)

    @property
    def labels(self) -> list[Any]:
        """The classes, in the order of the matrix's rows and columns."""
        return list(self.analysis.labels)

    @lazy
    def _with_unmatched(self) -> Array:
        return class_tables.with_unmatched(self.analysis)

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
        return dict(zip(self, self.analysis.mix.tolist(), strict=True))

    def average(self, metric: str, how: str = "macro") -> float:
        """A metric's "macro", "weighted" or "micro" average. For its interval, ask for such as "macro_f1".

        >>> import cutline as cl
        >>> cl.multiclass([0, 0, 0, 1, 2], [0, 0, 0, 1, 1]).average("recall", "weighted")
        0.8
        """
        if how not in metrics.AVERAGES:
            raise InputError(f"An average is 'macro', 'weighted' or 'micro', but this one is {quoted(how)}.")
        return self.analysis.value(metrics.averaged(names.lookup(metric), how))

    def weighted_kappa(self, weights: str = "quadratic") -> float:
        """Kappa with "linear" or "quadratic" weights on how many places apart two `labels` are.

        >>> import cutline as cl
        >>> round(cl.multiclass([1, 2, 5, 5], [1, 5, 2, 5], labels=[1, 2, 3, 4, 5]).weighted_kappa("quadratic"), 4)
        0.2941
        """
        if weights not in ("linear", "quadratic"):
            raise InputError(f"Kappa's weights are 'linear' or 'quadratic', but these are {quoted(weights)}.")
        return self.analysis.value(metrics.lookup(f"{weights}_kappa"))

    def top_k(self, k: int) -> float:
        """How often the truth is among the `k` likeliest classes. For its interval, ask for "top_3_accuracy".

        >>> import cutline as cl
        >>> cl.multiclass([0, 1, 2], [[0.6, 0.3, 0.1], [0.5, 0.4, 0.1], [0.5, 0.3, 0.2]]).top_k(2)
        0.6666666666666666
        """
        if not isinstance(k, int | np.integer) or k < 1:
            raise InputError(f"k is a whole number from 1 up, but is {quoted(k)}.")
        return self.analysis.value(metrics.top_k(min(int(k), len(self))))

    def evaluation(self, label: object) -> Evaluation:
        """One class's column of probabilities against the rest: its curves, its calibration and its own threshold.

        >>> import cutline as cl
        >>> cl.multiclass([0, 1, 2], [[0.6, 0.3, 0.1], [0.5, 0.4, 0.1], [0.5, 0.3, 0.2]]).evaluation(2).roc_auc
        1.0
        """
        return Evaluation.of(self.analysis.scored_class(self._place(label)))

    @overload
    def calibration(self) -> ClassCalibration: ...
    @overload
    def calibration(self, label: object) -> Calibration: ...

    def calibration(self, label: object = None) -> Calibration:
        """Whether the top probability is the chance of being right; with a `label`, the same of that class's column.

        >>> import cutline as cl
        >>> calibration = cl.multiclass([0, 1, 2], [[0.6, 0.3, 0.1], [0.6, 0.3, 0.1], [0.2, 0.2, 0.6]]).calibration()
        >>> round(calibration.ece, 3), calibration.classes["verdict"].to_list()
        (0.067, ['unproven', 'unproven', 'unproven'])
        """
        if label is not None:
            return self.evaluation(label).calibration()
        return ClassCalibration(ClassReliability.of(self.analysis), self)

    def at_priors(self, priors: object) -> Self:
        """The same classifier in a population with another mix of classes, given by label or in the labels' order.

        >>> import cutline as cl
        >>> round(cl.Multiclass([[9, 1], [5, 5]], labels=["a", "b"]).at_priors({"a": 0.9, "b": 0.1}).accuracy, 2)
        0.86
        """
        return self.of(self.analysis.restated(priors))

    def with_costs(self, costs: object) -> Self:
        """With a matrix of costs, whose rows are the truth, or with `{actual: {predicted: cost}}`.

        >>> import cutline as cl
        >>> cl.Multiclass([[9, 1], [5, 5]]).with_costs([[0, 10], [2, 0]]).expected_cost
        1.0
        """
        population = replace(self.analysis.population, costs=as_cost_matrix(costs, self.labels))
        return self.of(replace(self.analysis, population=population))

    def cheapest(self) -> Self:
        """The same rows, each given the decision that its probabilities and the costs make cheapest, not the likeliest.

        >>> import cutline as cl
        >>> mc = cl.multiclass(["ill", "well"], [[0.3, 0.7], [0.05, 0.95]], costs=[[0, 10], [1, 0]])
        >>> mc.decisions.to_list(), mc.cheapest().decisions.to_list(), mc.cheapest().expected_cost
        (['well', 'well'], ['ill', 'well'], 0.0)
        """
        return self.of(self.analysis.cheapest())

    def choose(self, goal: str, *, guarantee: bool = True, review: bool = True) -> Review:
        """How many of the rows with the lowest top probability to review. Accuracy is among the others.

        >>> import cutline as cl
        >>> mc = cl.multiclass([0, 1, 2], [[0.8, 0.1, 0.1], [0.5, 0.4, 0.1], [0.1, 0.2, 0.7]])
        >>> mc.choose("minimize review_rate where accuracy >= 0.95").status
        'unproven'
        """
        if not review:
            raise InputError("With many classes, a goal chooses the rows to review. Leave out review=False.")
        return Review(ReviewChoice.of(self.analysis, goal, self.analysis.scenario.alpha if guarantee else None))

    @property
    def decisions(self) -> pl.Series:
        """The class that its probabilities give each row, leaving out rows that were dropped or weigh nothing."""
        if not isinstance(self.analysis.scores_for("Each row's decision").sample, MemoryColumns):
            raise InputError("Each row's decision needs the rows in memory, and these are streamed or on Spark.")
        return class_tables.labelled(self.analysis, self.analysis.cells.keys[PREDICTED]).alias("decision")

    def most_confused(self, pairs: int = 10) -> pl.DataFrame:
        """The commonest mistakes, each with its `share` of the actual class.

        >>> import cutline as cl
        >>> cl.Multiclass([[8, 2, 0], [1, 6, 3], [0, 0, 5]], labels=["cat", "dog", "fox"]).most_confused(1).rows()
        [('dog', 'fox', 3, 0.3)]
        """
        if not isinstance(pairs, int | np.integer) or pairs < 0:
            raise InputError(f"The number of pairs is a whole number from 0 up, but is {quoted(pairs)}.")
        return class_tables.most_confused(self.analysis, pairs)

    def summary(self, *metrics: str) -> pl.DataFrame:
        """A row for each metric of all classes together, or for those named, with its interval.

        >>> import cutline as cl
        >>> cl.Multiclass([[9, 1], [5, 5]]).summary("accuracy").select("metric", "value").rows()
        [('accuracy', 0.7)]
        """
        return estimates_table(self._estimates(metrics))

    def table(self, *metrics: str) -> pl.DataFrame:
        """A row for each class against the rest, with the usual metrics or those named, and their intervals.

        >>> import cutline as cl
        >>> cl.Multiclass([[9, 1], [5, 5]], labels=["a", "b"]).table("recall").select("class", "rows", "recall").rows()
        [('a', 10, 0.9), ('b', 10, 0.5)]
        """
        return class_tables.class_table(self.analysis, {name: names.lookup(name) for name in metrics or _OF_CLASSES})
