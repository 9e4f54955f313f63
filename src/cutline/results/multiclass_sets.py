"""Several results for many classes at once: models side by side, and one model in each group."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.counts.contingency import PREDICTED, ContingencyTable
from cutline.inference.class_matrix import PairedClasses
from cutline.inference.differences import Difference, Unpaired
from cutline.inputs.request import TRUTH, Key
from cutline.metrics.multiclass import ClassMetric, lookup
from cutline.metrics.record import Metric
from cutline.results.comparison import Comparison
from cutline.results.contest import Thresholds
from cutline.results.multiclass import Multiclass
from cutline.results.options import Options, class_setting
from cutline.results.pairing import Pairing
from cutline.results.slices import Slices

_OF_DECISIONS = ("accuracy", "balanced_accuracy", "macro_f1", "kappa", "mcc")


def _for_two_classes(what: str) -> NoReturn:
    raise InputError(f"{what} is for two classes, and this is an evaluation of many. Name a {option('pos_label')}.")


class ClassPairing(Pairing):
    """Without `cells`, which hold every model's predictions, the classifiers were tested on separate rows."""

    def __init__(self, cells: ContingencyTable | None) -> None:
        super().__init__(None)
        self.cells = cells
        self._latest: tuple[tuple[str, ...], PairedClasses] | None = None

    @property
    def paired(self) -> bool:
        return self.cells is not None

    def difference(self, metric: Metric, pair: Mapping[str, Any], choices: Mapping[str, Any]) -> Difference:
        assert isinstance(metric, ClassMetric)
        first, second = (model._evidence_for(metric) for model in pair.values())
        unpaired = Unpaired(metric, first, second)
        if self.cells is None or not math.isfinite(unpaired.value):
            return unpaired
        if metric.kind != "threshold":
            return first.minus(second, metric)
        # Draws are large, so only those of one pair are kept.
        if self._latest is None or self._latest[0] != tuple(pair):
            a, b = (Key("prediction", name) for name in pair)
            self._latest = tuple(pair), PairedClasses(self.cells, (a, b), first.population, first.scenario)
        share = second.as_share(metric) and first.as_share(metric)
        return self._latest[1].difference(metric, unpaired.value, share)


class ClassComparison(Comparison):
    """Models of many classes. They are ranked by their cost if there are costs, and otherwise by accuracy."""

    _mix = "priors"
    _lookup = staticmethod(lookup)
    _pairing: ClassPairing

    def _at(self, threshold: Thresholds) -> Self:
        return _for_two_classes("A threshold") if threshold else self

    def at_prevalence(self, prevalence: Any) -> Self:
        _for_two_classes("A prevalence")

    def at_priors(self, priors: Any) -> Self:
        """The same models in a population with another mix of classes.

        >>> import cutline as cl
        >>> a, b = cl.Multiclass([[90, 10], [50, 50]]), cl.Multiclass([[50, 50], [10, 90]])
        >>> cl.compare({"a": a, "b": b}).at_priors([0.1, 0.9]).winner
        'b'
        """
        models = {name: model.at_priors(priors) for name, model in self._models.items()}
        return type(self)(models, ClassPairing(self._pairing.cells))

    def cheapest(self) -> Self:
        """With each model's cheapest decisions, as in `Multiclass.cheapest`.

        >>> import cutline as cl
        >>> models = {"a": [[0.3, 0.7], [0.05, 0.95]], "b": [[0.05, 0.95], [0.3, 0.7]]}
        >>> cl.compare(["ill", "well"], models, costs=[[0, 10], [1, 0]]).cheapest()["a"].expected_cost
        0.0
        """
        models, cells = {name: model.cheapest() for name, model in self._models.items()}, self._pairing.cells
        decided = {Key("prediction", name): model._scores.given.keys[PREDICTED] for name, model in models.items()}
        return type(self)(models, ClassPairing(None if cells is None else replace(cells, keys=cells.keys | decided)))

    @property
    def _has_cost_curve(self) -> bool:
        return False

    def _rows(self, name: str) -> float:
        return float(self[name]._evidence.cells["cases"].sum())

    @cached_property
    def _unlike_populations(self) -> bool:
        priors = np.array([list(model.priors.values()) for model in self._models.values()])
        return not np.allclose(priors, priors[0], rtol=1e-9, atol=0)

    @cached_property
    def _metrics(self) -> list[str]:
        names = ["expected_cost", *_OF_DECISIONS, "log_loss", "macro_roc_auc"]
        shared = [name for name in names if all(name in model._metrics for model in self._models.values())]
        return [name for name in shared if not (lookup(name).moves_with_prevalence and self._unlike_populations)]


def compare_matrices(matrices: Mapping[Any, Multiclass], options: Options) -> Comparison:
    stated, models = class_setting(options), {}
    for name, matrix in matrices.items():
        matrix = matrix if options.get("priors") is None else matrix.at_priors(options["priors"])
        matrix = matrix if options.get("costs") is None else matrix.with_costs(options["costs"])
        models[str(name)] = matrix._under(matrix._population, stated) if "confidence_level" in options else matrix
    first = next(iter(models.values()))
    for model in models.values():
        if model.labels != first.labels:
            raise InputError(f"The matrices differ in their classes. Give them the same {option('labels')}.")
        costs: Any = [own._population.costs for own in (model, first)]
        if not np.array_equal(*costs) or model._setting.confidence_level != first._setting.confidence_level:
            raise InputError(
                "The matrices differ in their costs or confidence level. Pass compare those to use for all."
            )
    return ClassComparison(models, ClassPairing(None))


class ClassSlices(Slices):
    """A model of many classes in each group. The rest beside a group is the mean of the others, by their rows."""

    _lookup = staticmethod(lookup)

    def at_prevalence(self, prevalence: Any) -> Self:
        _for_two_classes("A prevalence")

    def cheapest(self) -> Self:
        """With the cheapest decisions, as in `Multiclass.cheapest`.

        >>> import cutline as cl
        >>> wards = cl.slices(["ill", "well"], [[0.3, 0.7], [0.05, 0.95]], by=["a", "b"], costs=[[0, 10], [1, 0]])
        >>> wards.cheapest()["a"].accuracy
        1.0
        """
        overall = self.overall.cheapest()
        # One rule for all groups, whatever their own mixes of classes.
        groups = {group: model._cheapest_for(overall._evidence.shares) for group, model in self._groups.items()}
        return type(self)(groups, lambda: overall, self.by)

    @property
    def _all_metrics(self) -> list[str]:
        return self.overall._metrics

    @property
    def _watched(self) -> tuple[str, ...]:
        return ("balanced_accuracy",)

    @property
    def _usual(self) -> tuple[str, ...]:
        return ("accuracy", *self._watched, "macro_f1") + ("expected_cost",) * ("expected_cost" in self._all_metrics)

    @property
    def _counts(self) -> dict[str, Array]:
        return {"rows": np.array([model._evidence.cells["cases"].sum() for model in self._groups.values()], np.int64)}

    @property
    def _smaller_classes(self) -> Array:
        return np.array([model._evidence.cells.only(TRUTH)["cases"].min() for model in self._groups.values()])
