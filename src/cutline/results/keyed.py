"""What comparisons and slices share: each holds models of one task, by key."""

from abc import abstractmethod
from collections.abc import Callable
from operator import methodcaller
from pathlib import Path
from typing import Generic, Self, TypeVar, cast

from cutline.analysis.binary import ScoredModel
from cutline.analysis.comparison import Thresholds, one_threshold
from cutline.analysis.model import Model, Threshold
from cutline.analysis.multiclass import MulticlassModel
from cutline.analysis.multilabel import MultilabelModel
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.inference.estimate import Estimate
from cutline.results.base import Result
from cutline.results.classifier import Methods, methods_of
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.multiclass import Multiclass
from cutline.results.multilabel import Multilabel

Single = Evaluation | Confusion | Multiclass | Multilabel
Member = TypeVar("Member", bound=Single, covariant=True)


def result_of(model: Model) -> Single:
    if isinstance(model, MulticlassModel):
        return Multiclass.of(model)
    if isinstance(model, MultilabelModel):
        return Multilabel.of(model)
    return Evaluation.of(model) if isinstance(model, ScoredModel) else Confusion.of(model)


def threshold_for(model: Model, given: Thresholds) -> Threshold:
    """A model of many labels may take one for each, and checks those itself."""
    return cast(Threshold, given) if isinstance(model, MultilabelModel) else one_threshold(given)


class Keyed(Result, Generic[Member]):
    @property
    @abstractmethod
    def _whole(self) -> Model:
        """A model on all the rows."""

    @abstractmethod
    def _changed(self, change: Callable[[Model], Model]) -> Self: ...

    def _member(self, model: Model) -> Member:
        return cast(Member, result_of(model))

    @property
    def paths(self) -> tuple[Path, ...]:
        return self._whole.metadata.paths

    def showing(self, *metrics: str, method: Methods = ()) -> Self:
        """As `Evaluation.showing`. Models are ranked by the first of the metrics that is better high or low.

        >>> import cutline as cl
        >>> cl.compare([1, 0, 0], {"a": [0.9, 0.3, 0.4], "b": [0.6, 0.4, 0.1]}).showing("brier").metric
        'brier'
        """
        return self._changed(methodcaller("showing", metrics, methods_of(method)))

    def _restated(self, mix_option: str, mix: object) -> Self:
        if mix_option != self._whole.mix_option and not isinstance(self._whole, MultilabelModel):
            task = "two classes" if mix_option == "priors" else "many classes"
            raise InputError(f"These are models of {task}, so give {option(self._whole.mix_option)} instead.")
        return self._changed(methodcaller("restated", mix))

    def at_prevalence(self, prevalence: float | Estimate | None) -> Self:
        """In a population with another share of positives. The classes are reweighted once, over all groups.

        >>> import cutline as cl
        >>> a, b = cl.Confusion(tp=500, fp=100, fn=0, tn=400), cl.Confusion(tp=400, fp=0, fn=100, tn=500)
        >>> cl.compare({"a": a, "b": b}).at_prevalence(0.1).winner
        'b'
        """
        return self._restated("prevalence", prevalence)

    def at_priors(self, priors: object) -> Self:
        """For many classes: in a population with another mix of them.

        >>> import cutline as cl
        >>> a, b = cl.Multiclass([[90, 10], [50, 50]]), cl.Multiclass([[50, 50], [10, 90]])
        >>> cl.compare({"a": a, "b": b}).at_priors([0.1, 0.9]).winner
        'b'
        """
        return self._restated("priors", priors)

    def cheapest(self) -> Self:
        """For many classes: with the cheapest decisions, as in `Multiclass.cheapest`. All groups share one rule.

        >>> import cutline as cl
        >>> wards = cl.slices(["ill", "well"], [[0.3, 0.7], [0.05, 0.95]], by=["a", "b"], costs=[[0, 10], [1, 0]])
        >>> wards.cheapest()["a"].accuracy
        1.0
        """
        whole = self._whole
        if not isinstance(whole, MulticlassModel):
            raise InputError("With two classes, the cheapest decisions come from the goal 'minimize expected_cost'.")
        return self._changed(methodcaller("decided_for", whole.cheapest().costing))
