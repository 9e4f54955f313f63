"""One classifier in each of several groups."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.wording import figure, listed, nearest, quoted
from cutline.decisions.choosing import check_metrics
from cutline.decisions.gate import judge
from cutline.decisions.goals import parse_requirement
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.estimate import Estimate
from cutline.inference.gaps import GroupGaps
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.results import findings
from cutline.results.base import Result, json_rows
from cutline.results.check import Check
from cutline.results.evaluation import Evaluation
from cutline.results.options import check_already_decided
from cutline.results.pairing import Model
from cutline.results.summary import threshold_metrics

MISSING_GROUP = "(missing)"
_OF_SCORES = ("roc_auc", "average_precision", "ks", "brier", "log_loss", "ece")
# The AUC's interval is not safe far out in its tails for fewer cases of a class.
_FEWEST_FOR_ALARM = 10


class Slices(Result):
    """What `cutline.slices` returns. Indexing by group gives its own result, and `overall` that of all rows.

    >>> import cutline as cl
    >>> by_region = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", "south", "south"])
    >>> list(by_region), by_region["north"].roc_auc, by_region.overall.roc_auc
    (['north', 'south'], 1.0, 0.5)
    """

    _lookup = staticmethod(lookup)
    _groups: dict[Any, Any]
    _pooled: Callable[[], Any]
    # What the groups were made from, such as the column's name.
    by: str

    def __init__(self, groups: Mapping[Any, Any], pooled: Callable[[], Any], by: str) -> None:
        """All rows are ranked together only if someone asks."""
        self._set(_groups=dict(groups), _pooled=pooled, by=by)
        self._set(_about=self._first._about)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._groups, _Known(self.overall), self.by)

    @cached_property
    def overall(self) -> Any:
        return self._pooled()

    @cached_property
    def _names(self) -> dict[str, Any]:
        """Each group's name in text and JSON. Should two read alike, the later one gets a mark."""
        names: dict[str, Any] = {}
        for group in self._groups:
            name = " / ".join(
                MISSING_GROUP if level is None else str(level)
                for level in (group if isinstance(group, tuple) else [group])
            )
            while name in names:
                name += "*"
            names[name] = group
        return names

    def __getitem__(self, group: Any) -> Any:
        if group in self._groups:
            return self._groups[group]
        if str(group) not in self._names:
            known = listed([quoted(name) for name in self._names])
            raise InputError(f"There is no group {quoted(group)} among {known}.{nearest(str(group), self._names)}")
        return self._groups[self._names[str(group)]]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._groups)

    def __len__(self) -> int:
        return len(self._groups)

    def keys(self) -> list[Any]:
        """The groups, in order.

        >>> import cutline as cl
        >>> cl.slices([1, 0, 1, 0], [0.8, 0.2, 0.6, 0.7], by=["a", "a", "b", "b"]).keys()
        ['a', 'b']
        """
        return list(self._groups)

    def items(self) -> list[tuple[Any, Any]]:
        """Each group with its result.

        >>> import cutline as cl
        >>> [(key, ev.roc_auc) for key, ev in cl.slices([1, 0, 1, 0], [0.8, 0.2, 0.6, 0.7], by=[1, 1, 2, 2]).items()]
        [(1, 1.0), (2, 0.0)]
        """
        return list(self._groups.items())

    def _changed(self, change: Callable[[Any], Any]) -> Self:
        return type(self)(
            {g: change(model) for g, model in self._groups.items()}, lambda: change(self.overall), self.by
        )

    def _at(self, threshold: float | None) -> Self:
        if threshold is None or not self._scored:
            check_already_decided(threshold)
            return self
        return self._changed(lambda model: model._at_default(threshold))

    def at_prevalence(self, prevalence: float | Estimate | None) -> Self:
        """With every group restated for that share of positives.

        >>> import cutline as cl
        >>> cl.slices([1, 0, 1, 0], [0.8, 0.2, 0.6, 0.7], by=["a", "a", "b", "b"]).at_prevalence(0.1)["b"].prevalence
        0.1
        """
        return self._changed(lambda model: model.at_prevalence(prevalence))

    @property
    def _first(self) -> Model:
        return next(iter(self._groups.values()))

    @property
    def _scored(self) -> bool:
        return isinstance(self._first, Evaluation)

    @cached_property
    def threshold(self) -> float | None:
        """The one that all groups are shown at. As in an evaluation, it is 0.5 only if all scores allow it."""
        thresholds = {model.threshold for model in self._groups.values()}
        return thresholds.pop() if len(thresholds) == 1 else None

    @cached_property
    def _shown(self) -> Self:
        return self._at(self.threshold)

    @property
    def _decided(self) -> bool:
        return self.threshold is not None or not self._scored

    def _named(self, metrics: tuple[str, ...]) -> dict[str, Metric]:
        return {name: self._lookup(name) for name in metrics or self._all_metrics}

    @property
    def _all_metrics(self) -> list[str]:
        at_threshold = [metric.name for metric in threshold_metrics(self._first._setting)] * self._decided
        return [*_OF_SCORES * self._scored, *at_threshold]

    @property
    def _counts(self) -> dict[str, Array]:
        cases = np.array([model._baseline.nothing.by_class("cases") for model in self._groups.values()], np.int64)
        return {"rows": cases.sum(axis=1), "positives": cases[:, 0]}

    @property
    def _smaller_classes(self) -> Array:
        return np.array([model._baseline.nothing.kish_sizes.min() for model in self._groups.values()])

    def _across(self, metric: Metric) -> GroupGaps:
        if metric not in (known := vars(self).setdefault("_known", {})):
            shown = self._shown if metric.kind == "threshold" else self
            known[metric] = GroupGaps(metric, [model._evidence_for(metric) for model in shown._groups.values()])
        return known[metric]

    def table(self, *metrics: str, threshold: float | None = None) -> pl.DataFrame:
        """A row for each group, with every metric or those named, and their intervals.

        >>> import cutline as cl
        >>> by_region = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", "south", "south"])
        >>> by_region.table("recall", threshold=0.5).select("group", "recall").rows()
        [('north', 1.0), ('south', 0.0)]
        """
        at, level = self._at(threshold), self._first._setting.alpha / 2
        columns: dict[str, Any] = {"group": list(self._names), **self._counts}
        for name, metric in at._named(metrics).items():
            across = at._across(metric)
            columns |= {
                name: across.values,
                f"{name}_low": across.limits(level, LOW),
                f"{name}_high": across.limits(level, HIGH),
            }
        return pl.DataFrame(columns)

    @property
    def _watched(self) -> tuple[str, ...]:
        """Metrics that a group's own prevalence cannot move."""
        return ("roc_auc",) * self._scored + ("sensitivity", "specificity") * self._decided

    @property
    def _usual(self) -> tuple[str, ...]:
        """Those that a short summary shows."""
        priced = self._first._setting.costs is not None
        return self._watched + (("precision",) + ("expected_cost",) * priced) * self._decided

    def gaps(self, *metrics: str, threshold: float | None = None) -> pl.DataFrame:
        """Each group minus the rest. `worse` marks those behind beyond chance, allowing for all the gaps examined.

        >>> import cutline as cl
        >>> by_region = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", "south", "south"])
        >>> by_region.gaps("auc").select("group", "gap", "worse").rows()
        [('north', 1.0, False), ('south', -1.0, False)]
        """
        at, alpha = self._at(threshold), self._first._setting.alpha
        named = at._named(metrics or at._watched)
        examined = max(1, sum(int(np.isfinite(at._across(metric).values).sum()) for metric in named.values()))
        smaller_class = self._smaller_classes
        pieces = []
        for name, metric in named.items():
            across = at._across(metric)
            behind = metric.better * across.gap_limits(alpha / (2 * examined), metric.better or HIGH) < 0
            with np.errstate(invalid="ignore"):
                columns = {"value": across.values, "rest": across.rest(), "gap": across.values - across.rest()}
            columns |= {"low": across.gap_limits(alpha / 2, LOW), "high": across.gap_limits(alpha / 2, HIGH)}
            worse = behind & ((metric.kind == "threshold") | (smaller_class >= _FEWEST_FOR_ALARM))
            pieces.append(pl.DataFrame({"group": list(self._names), "metric": name, **columns, "worse": worse}))
        return pl.concat(pieces)

    @cached_property
    def _gaps(self) -> pl.DataFrame:
        return self.gaps()

    def spread(self, *metrics: str, threshold: float | None = None) -> pl.DataFrame:
        """How each metric varies across the groups, such as the folds of a cross-validation, beside its pooled value.

        >>> import cutline as cl
        >>> folds = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=[1, 1, 2, 2])
        >>> folds.spread("auc").select("pooled", "mean", "min", "max").rows()
        [(0.5, 0.5, 0.0, 1.0)]
        """
        at, rows = self._at(threshold), []
        for name, metric in at._named(metrics).items():
            values = pl.Series(at._across(metric).values).drop_nans()
            pooled = float(at._shown.overall._evidence_for(metric).value(metric))
            rows.append((name, pooled, values.mean(), values.std(), values.min(), values.max(), len(values)))
        schema = {"metric": str} | dict.fromkeys(("pooled", "mean", "sd", "min", "max"), float) | {"groups": int}
        return pl.DataFrame(rows, schema=schema, orient="row")

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        worse = [
            Finding(
                "worse-group", f"In {quoted(group)}, {metric} is {figure(value)} against {figure(rest)} in the rest."
            )
            for group, metric, value, rest in self._gaps.filter("worse")
            .select("group", "metric", "value", "rest")
            .rows()
        ]
        return (*worse, *self.overall.findings)

    def check(self, requirement: str, *, threshold: float | None = None, guarantee: bool = True) -> Check:
        """Whether every group meets a requirement.

        >>> import cutline as cl
        >>> by_region = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", "south", "south"])
        >>> by_region.check("recall >= 0.5", threshold=0.5, guarantee=False).status
        'failed'
        """
        conditions, at = parse_requirement(requirement, self._lookup), self._at(threshold)
        at = at._changed(Evaluation._unassuming) if self._scored else at
        check_metrics([condition.metric for condition in conditions], self._first._setting)
        tests = len(conditions) * len(self)
        verdicts = [
            replace(judge(condition, at._groups[group]._evidence_for(condition.metric), guarantee, tests), subject=name)
            for name, group in self._names.items()
            for condition in conditions
        ]
        return Check(at, verdicts, guarantee, findings.of_guarantee(self._first._clustered, guarantee))

    def to_dict(self) -> dict[str, Any]:
        return self.overall.to_dict() | {
            "by": self.by,
            "groups": {name: self._group_dict(self._groups[group]) for name, group in self._names.items()},
            "gaps": json_rows(self._gaps),
            "spread": json_rows(self.spread()),
            "findings": [finding.to_dict() for finding in self.findings],
        }

    def _group_dict(self, model: Model) -> dict[str, Any]:
        """A group whose own scores happen to lie in [0, 1] gets no threshold that the others lack."""
        return model.to_dict() if self._decided or not isinstance(model, Evaluation) else model._unassuming().to_dict()


class _Known:
    """Stands in for the function that ranks all rows, which cannot be pickled."""

    def __init__(self, overall: Model) -> None:
        self._overall = overall

    def __call__(self) -> Model:
        return self._overall
