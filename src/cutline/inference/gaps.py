"""Each group's gap to the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.table import side_by_side
from cutline.inference.base import Inference
from cutline.inference.design import DesignEffect
from cutline.inference.differences import joined_limit
from cutline.inference.matrix import MatrixInference
from cutline.metrics.record import Metric


class GroupGaps:
    """One metric in many groups at once, and in the rest beside each.

    At a threshold the rest is the other groups' rows together. For a metric of scores it is the mean of the other
    groups' values by their rows, since pooled scores would also rank one group against another.
    """

    def __init__(self, metric: Metric, each: Sequence[Inference]) -> None:
        self._metric, self._each = metric, each
        matrices = [inference for inference in each if isinstance(inference, MatrixInference)]
        self._own = None
        if matrices:
            table, self._effects = (
                side_by_side([own.table for own in matrices]),
                [own.effect(metric) for own in matrices],
            )
            self._own = MatrixInference(table, matrices[0].scenario, {metric: _side_by_side(self._effects)})
        self.values = (
            self._own.value(metric) if self._own else np.array([inference.value(metric) for inference in each])
        )

    @lazy
    def _rest(self) -> MatrixInference | None:
        if self._own is None:
            return None
        table = self._own.table
        factors, mass = np.array([effect.factors for effect in self._effects]).T, table.by_class("weight")
        rest = replace(table.each(_others), maxima=table.maxima.max(axis=-1))
        of_rest = DesignEffect(ratio(_others(factors * mass), _others(mass), 1))
        return MatrixInference(rest, self._own.scenario, {self._metric: of_rest})

    def limits(self, alpha: float, side: int) -> Array:
        if self._own:
            return self._own.bound(self._metric, alpha, side)
        return np.array([float(inference.bound(self._metric, alpha, side)) for inference in self._each])

    def _sizes(self) -> Array:
        return np.where(np.isfinite(self.values), [inference.size(self._metric)[0] for inference in self._each], 0)

    def rest(self) -> Array:
        if self._rest:
            return self._rest.value(self._metric)
        sizes = self._sizes()
        return ratio(_others(sizes * np.where(sizes > 0, self.values, 0)), _others(sizes))

    def _reach_of_rest(self, alpha: float, side: int) -> Array:
        """The groups' errors add up, but their allowances for one unseen case count once."""
        sizes = self._sizes()
        with np.errstate(invalid="ignore"):
            own, opposite = (
                np.where(sizes > 0, sizes * np.abs(self.limits(alpha, end) - self.values), 0) for end in (side, -side)
            )
            errors = np.minimum(own, opposite)
            return ratio(np.sqrt(_others(errors**2)) + _others(own - errors, np.maximum), _others(sizes))

    def gap_limits(self, alpha: float, side: int) -> Array:
        if self._rest:
            of_rest = self._rest.bound(self._metric, alpha, -side)
        else:
            of_rest = self.rest() - side * self._reach_of_rest(alpha, -side)
        return joined_limit([self.values, self.rest()], [self.limits(alpha, side), of_rest], side)


def _side_by_side(effects: Sequence[DesignEffect]) -> DesignEffect:
    fields = np.empty((len(DesignEffect._fields), 2, len(effects)))
    for place, effect in enumerate(effects):
        for field, value in zip(fields, effect, strict=True):
            field[:, place] = np.asarray(value)
    measured, cautious, *rest = fields
    return DesignEffect(measured, bool(cautious.any()), *rest)


def _others(values: Array, combine: np.ufunc = np.add) -> Array:
    """Along the last axis, all the others combined. No subtraction, so an empty rest is exactly 0."""
    zero = np.zeros_like(values[..., :1])
    before = combine.accumulate(np.concatenate([zero, values[..., :-1]], axis=-1), axis=-1)
    after = combine.accumulate(np.concatenate([zero, values[..., :0:-1]], axis=-1), axis=-1)
    return combine(before, after[..., ::-1])
