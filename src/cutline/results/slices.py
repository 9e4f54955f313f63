"""One classifier in each of several groups."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, Self

import polars as pl

from cutline.analysis import defaults, gate
from cutline.analysis.comparison import Thresholds
from cutline.analysis.group_choice import GroupChoices
from cutline.analysis.groups import Groups
from cutline.analysis.model import Model, Threshold
from cutline.basics.lazy import lazy
from cutline.decisions.goals import parse_goal
from cutline.results.check import Check
from cutline.results.group_choice import ChoiceByGroup
from cutline.results.keyed import Keyed, Member, threshold_for
from cutline.summaries.groups import GroupsSummary


class Slices(Keyed[Member]):
    """What `cutline.slices` returns. Indexing by group gives its own result, and `overall` that of all rows.

    >>> import cutline as cl
    >>> by_region = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", "south", "south"])
    >>> list(by_region), by_region["north"].roc_auc, by_region.overall.roc_auc
    (['north', 'south'], 1.0, 0.5)
    """

    # What the groups were made from, such as the column's name.
    by: str
    _groups: Groups

    def __init__(self, groups: Groups) -> None:
        self._set(_groups=groups, by=groups.by)

    @lazy
    def overview(self) -> GroupsSummary:
        return GroupsSummary(self._groups.shown)

    @property
    def _whole(self) -> Model:
        return self._groups.overall

    def _changed(self, change: Callable[[Model], Model]) -> Self:
        return type(self)(self._groups.changed(change))

    @property
    def overall(self) -> Member:
        return self._member(self._groups.overall)

    def __getitem__(self, group: Hashable) -> Member:
        return self._member(self._groups[group])

    def __iter__(self) -> Iterator[Any]:
        return iter(self._groups.members)

    def __len__(self) -> int:
        return len(self._groups.members)

    def keys(self) -> list[Any]:
        """The groups, in order.

        >>> import cutline as cl
        >>> cl.slices([1, 0, 1, 0], [0.8, 0.2, 0.6, 0.7], by=["a", "a", "b", "b"]).keys()
        ['a', 'b']
        """
        return list(self)

    def items(self) -> list[tuple[Any, Member]]:
        """Each group with its result.

        >>> import cutline as cl
        >>> [(key, ev.roc_auc) for key, ev in cl.slices([1, 0, 1, 0], [0.8, 0.2, 0.6, 0.7], by=[1, 1, 2, 2]).items()]
        [(1, 1.0), (2, 0.0)]
        """
        return [(group, self[group]) for group in self]

    @property
    def threshold(self) -> float | dict[Any, float | None] | None:
        """The one that all groups are shown at, or each one's under a policy. 0.5 is assumed only if all allow it."""
        if self._groups.own_rules:
            return {group: model.threshold for group, model in self._groups.members.items()}
        return self._groups.shown.first.threshold

    def with_threshold(self, threshold: Thresholds) -> Self:
        return self if threshold is None else type(self)(self._groups.at(threshold_for(self._groups.first, threshold)))

    def as_reported(self) -> Self:
        found = defaults.for_groups(self._groups)
        return self if found is self._groups else type(self)(found)

    def table(self, *metrics: str, threshold: Threshold | None = None) -> pl.DataFrame:
        """A row for each group, with every metric or those named, and their intervals.

        >>> import cutline as cl
        >>> by_region = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", "south", "south"])
        >>> by_region.table("recall", threshold=0.5).select("group", "recall").rows()
        [('north', 1.0), ('south', 0.0)]
        """
        shown = self._groups.at(threshold).shown
        return shown.table(shown.first.named(metrics, shown.metrics))

    def gaps(self, *metrics: str, threshold: Threshold | None = None) -> pl.DataFrame:
        """Each group minus the rest. `worse` marks those behind beyond chance, allowing for all the gaps examined.

        >>> import cutline as cl
        >>> by_region = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", "south", "south"])
        >>> by_region.gaps("auc").select("group", "gap", "worse").rows()
        [('north', 1.0, False), ('south', -1.0, False)]
        """
        shown = self._groups.at(threshold).shown
        return shown.gaps(shown.first.named(metrics, shown.first.watched_metrics))

    def spread(self, *metrics: str, threshold: Threshold | None = None) -> pl.DataFrame:
        """How each metric varies across the groups, such as the folds of a cross-validation, beside its pooled value.

        >>> import cutline as cl
        >>> folds = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=[1, 1, 2, 2])
        >>> folds.spread("auc").select("pooled", "mean", "min", "max").rows()
        [(0.5, 0.5, 0.0, 1.0)]
        """
        shown = self._groups.at(threshold).shown
        return shown.spread(shown.first.named(metrics, shown.metrics))

    def choose(self, goal: str, *, guarantee: bool = True, review: bool = False) -> ChoiceByGroup:
        """A threshold for each group, or with `review` a band. It is `met` only if all groups are proven at once.

        >>> import cutline as cl
        >>> cl.slices([1, 0, 1, 0], [0.9, 0.7, 0.4, 0.2], by=list("aabb")).choose("maximize f1").threshold
        {'a': 0.8, 'b': 0.3}
        """
        return ChoiceByGroup(GroupChoices.of(self._groups, parse_goal(goal), guarantee, review), self)

    def check(self, requirement: str, *, threshold: Threshold | None = None, guarantee: bool = True) -> Check:
        """Whether every group meets a requirement.

        >>> import cutline as cl
        >>> by_region = cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", "south", "south"])
        >>> by_region.check("recall >= 0.5", threshold=0.5, guarantee=False).status
        'failed'
        """
        at = self._groups.at(threshold)
        return Check(gate.check(at, requirement, guarantee, "group"), type(self)(at), GroupsSummary(at))
