"""A classifier that gives each row any number of labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import polars as pl

from cutline.analysis import gate
from cutline.analysis.binary import ScoredModel
from cutline.analysis.label_choice import LabelChoices
from cutline.analysis.model import Threshold
from cutline.analysis.multilabel import MultilabelModel
from cutline.basics.errors import InputError
from cutline.metrics import multilabel, names
from cutline.results.base import estimates_table
from cutline.results.check import Check
from cutline.results.classifier import Classifier
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.label_choice import ChoiceByLabel
from cutline.summaries.multilabel import MultilabelSummary

# One for all labels; or one for each, by label, in their order or in a policy.
LabelThresholds = Threshold | Mapping[Any, Any] | Sequence[float]


class Multilabel(Classifier[MultilabelModel]):
    """What `cutline.multilabel` returns. Indexing by label gives its `Evaluation`, or for decisions its `Confusion`.

    Averages are attributes: `macro_f1`, `micro_recall`, `samples_average_precision`, `hamming_loss` and so on.

    >>> import cutline as cl
    >>> ml = cl.multilabel([["spam", "abuse"], ["spam"], []], [["spam"], ["spam"], []])
    >>> ml.labels, ml.macro_f1, ml.micro_f1, ml["abuse"].fn
    (['abuse', 'spam'], 0.5, 0.8, 1)
    """

    # The commonest, for editors to complete.
    macro_f1: float
    micro_f1: float
    macro_average_precision: float
    hamming_loss: float
    subset_accuracy: float

    def __getitem__(self, label: object) -> Evaluation | Confusion:
        model = self.analysis.label(self.analysis.place(label))
        return Evaluation.of(model) if isinstance(model, ScoredModel) else Confusion.of(model)

    def _measure(self, name: str) -> Callable[[], float]:
        if callable(getattr(Evaluation, name, None)):
            raise InputError(f"{name} is for one label at a time, as in result[{self.labels[0]!r}].{name}(...).")
        return super()._measure(name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.analysis.labels)

    @property
    def labels(self) -> list[Any]:
        return list(self.analysis.labels)

    def average(self, metric: str, how: str = "macro") -> float:
        """A metric's "macro", "micro", "weighted" or "samples" average. For its interval, ask for such as "macro_f1".

        >>> import cutline as cl
        >>> cl.multilabel([[1, 1], [1, 0]], [[1, 0], [1, 0]]).average("recall", "samples")
        0.75
        """
        return self.analysis.value(multilabel.averaged(names.lookup(metric), how))

    def with_threshold(self, threshold: LabelThresholds | None) -> Self:
        return self if threshold is None else self.of(self.analysis.at(threshold))

    def at(self, threshold: LabelThresholds) -> Self:
        """The decisions at one threshold, at one for each label, or under a policy.

        >>> import cutline as cl
        >>> ml = cl.multilabel([[1, 1], [1, 0]], [[0.9, 0.4], [0.6, 0.1]], labels=["spam", "abuse"])
        >>> ml.at(0.5).macro_f1, ml.at({"spam": 0.5, "abuse": 0.3}).macro_f1
        (0.5, 1.0)
        """
        return self.of(replace(self.analysis.at(threshold), scored=False))

    def choose(self, goal: str, *, guarantee: bool = True) -> ChoiceByLabel:
        """A threshold for each label. It is `met` only if the conditions are proven for all labels at once.

        >>> import cutline as cl
        >>> cl.multilabel([[1, 0], [0, 1]], [[0.9, 0.1], [0.7, 0.3]]).choose("maximize f1").threshold
        {0: 0.8, 1: 0.2}
        """
        return ChoiceByLabel(LabelChoices.of(self.analysis, goal, guarantee), self)

    def check(self, requirement: str, *, threshold: LabelThresholds | None = None, guarantee: bool = True) -> Check:
        """Whether the population meets a requirement. A metric without an average must hold for every label.

        >>> import cutline as cl
        >>> cl.multilabel([[1, 1], [1, 0]], [[1, 0], [1, 0]]).check("recall >= 0.5", guarantee=False).status
        'failed'
        """
        at = self.with_threshold(threshold)
        return Check(gate.check(at.analysis, requirement, guarantee, "label"), at, MultilabelSummary(at.analysis))

    def summary(self, *metrics: str) -> pl.DataFrame:
        """A row for each average, or for those named, with its interval.

        >>> import cutline as cl
        >>> cl.multilabel([[1, 1], [1, 0]], [[1, 0], [1, 0]]).summary("hamming_loss").select("metric", "value").rows()
        [('hamming_loss', 0.25)]
        """
        return estimates_table(self._estimates(metrics))

    def table(self, *metrics: str) -> pl.DataFrame:
        """A row for each label, with the usual metrics or those named, and their intervals.

        >>> import cutline as cl
        >>> cl.multilabel([[1, 1], [1, 0]], [[1, 0], [1, 0]]).table("recall").select("label", "recall").rows()
        [('0', 1.0), ('1', 0.0)]
        """
        shown = self.analysis.shown
        usual = ["precision", "recall", "f1"] * shown.decides + ["roc_auc", "average_precision"] * shown.scored
        return shown.table({name: names.lookup(name) for name in metrics or usual})
