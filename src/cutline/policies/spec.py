"""A policy as plain data: its rules, whom each is for, and where they came from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.options import option
from cutline.basics.wording import all_quoted, counted, nearest, quoted
from cutline.counts.thresholds import ScoreScale
from cutline.decisions.rule import DecisionRule
from cutline.inputs.labels import Label
from cutline.inputs.tensors import TwoColumns
from cutline.policies.evidence import Evidence, Provenance
from cutline.policies.matching import GroupColumn

Action: TypeAlias = Literal["flag", "review", "pass"]
Kind: TypeAlias = Literal["binary", "multiclass", "multilabel"]
# By how many of a rule's two cuts a score reaches. With many classes the score is the top probability.
ACTIONS: dict[Kind, tuple[Action, Action, Action]] = {
    "binary": ("pass", "review", "flag"),
    "multiclass": ("review", "review", "pass"),
    "multilabel": ("pass", "review", "flag"),
}
# The column that holds them.
ACTION = "action"
FLOAT_TYPES = ("float16", "float32", "float64")
SCORE_TYPES = (*FLOAT_TYPES, *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))
ENOUGH_ROWS = 100
OTHER_SCALE = "scale-differs"


@dataclass(frozen=True, kw_only=True)
class PolicySpec:
    kind: Kind = "binary"
    # For all rows; or beside `groups`, for the rows of other groups, if there is a default.
    rule: DecisionRule | None = None
    # With several columns, a group is a tuple of their levels.
    groups: Mapping[Label, DecisionRule] = field(default_factory=dict)
    by: tuple[GroupColumn, ...] = ()
    # NumPy's name for it. None where scores compare in whatever type they come.
    score_type: str | None = None
    # With many classes or labels: the matrix's columns, and whether they go through a softmax.
    labels: tuple[Label, ...] = ()
    logits: bool = False
    # With two classes, if it was chosen on a column for each.
    pair: TwoColumns | None = None
    # With many labels: each one's own policy, which is all that decides for it.
    by_label: tuple["PolicySpec", ...] = ()
    provenance: Provenance | None = None
    # For `rule`, and for each of `groups`.
    evidence: Evidence | None = None
    group_evidence: Mapping[Label, Evidence] = field(default_factory=dict)
    # The files that it was chosen on, and the one that it was loaded from.
    inputs: tuple[Path, ...] = ()
    file: Path | None = None

    def __post_init__(self) -> None:
        if self.score_type is not None and self.score_type not in SCORE_TYPES:
            raise InputError(f"The scores' type is such as 'float32' or 'int64', but is {quoted(self.score_type)}.")
        for rule in self.rules:
            low, high = rule.cuts[::-1] if rule.lower_is_positive else rule.cuts
            if low > high:
                side = "at least" if rule.lower_is_positive else "at most"
                raise InputError(f"review_from must be {side} the threshold {rule.threshold}, not {rule.review_from}.")
        # This refuses groups that read alike.
        self.places  # noqa: B018

    @classmethod
    def for_labels(cls, own: Mapping[Label, "PolicySpec"], **shared: Any) -> "PolicySpec":
        if not own or len(set(map(str, own))) < len(own):
            raise InputError("A policy for many labels names one or more, each once.")
        by_label = tuple(replace(spec, score_type=shared.get("score_type")) for spec in own.values())
        return cls(kind="multilabel", labels=tuple(own), by_label=by_label, **shared)

    @lazy
    def rules(self) -> list[DecisionRule]:
        """Those of the groups or the labels, and last the one for all other rows."""
        of_labels = [rule for own in self.by_label for rule in own.rules]
        return [*self.groups.values(), *of_labels, *([self.rule] if self.rule else [])]

    @property
    def outputs(self) -> list[str]:
        """The columns that hold its actions."""
        return [f"{ACTION}_{label}" for label in self.labels] if self.by_label else [ACTION]

    @property
    def lower_is_positive(self) -> bool:
        return self.rules[0].lower_is_positive

    @property
    def paths(self) -> tuple[Path, ...]:
        """What no other output may replace."""
        return (*self.inputs, *filter(None, [self.file]))

    @lazy
    def reviews(self) -> bool:
        return self.kind == "multiclass" or any(rule.review_from is not None for rule in self.rules)

    @lazy
    def places(self) -> dict[tuple[int, ...], int]:
        """From a group's place among each column's levels to its rule's among `rules`."""
        return {self._levels(group): place for place, group in enumerate(self.groups)}

    def _levels(self, group: Label) -> tuple[int, ...]:
        values = group if isinstance(group, tuple) else (group,)
        if len(values) != len(self.by):
            raise InputError(f"The policy's groups have {counted(len(self.by), 'column')}, but one is {quoted(group)}.")
        return tuple(column.place(value) for column, value in zip(self.by, values, strict=True))

    def place_of(self, group: Label) -> int:
        """The place among `rules` of a group's rule."""
        place = self.places.get(self._levels(group), len(self.groups))
        if place == len(self.rules):
            name = "rows whose group is missing" if group is None else f"the group {quoted(group)}"
            hint = nearest(str(group), map(str, self.groups))
            hint = hint or ' For all other groups, its file can say such as "default": {"threshold": 0.6}.'
            raise InputError(
                f"The policy has no threshold for {name}, and no default. It knows {all_quoted(self.groups)}.{hint}",
                value=group,
            )
        return place

    def check_groups(self, columns: int) -> None:
        """That as many columns of groups are given as it has."""
        if columns and not self.by:
            raise InputError(f"This policy has one rule for all rows. Leave out {option('by')}.")
        if columns != len(self.by):
            names = all_quoted(column.name for column in self.by if column.name)
            such = f"{counted(len(self.by), 'column')}{f', such as {names}' if names else ''}"
            raise InputError(f"This policy has a threshold for each group, so it needs {option('by')} with {such}.")

    def other_scale(self, lowest: float, highest: float, rows: float) -> str:
        """Why scores of this range seem to be probabilities for a policy of logits, or the reverse, if they do."""
        edges = self.evidence.scores.edges if self.evidence and self.kind == "binary" else ()
        if not self.evidence or not edges or min(rows, self.evidence.rows) < ENOUGH_ROWS:
            return ""
        if min(edges) >= 0 and max(edges) <= 1:
            differs, how = lowest < -1, "scores like probabilities, but these look like logits"
        else:
            differs, how = lowest >= 0 and highest <= 1, "logits or other scores beyond [0, 1], but these lie within"
        return f"The policy was chosen on {how}. Pass scores on the scale that it was chosen on." if differs else ""

    def rule_for(self, group: Label) -> DecisionRule:
        return self.rules[self.place_of(group)]

    def for_group(self, group: Label) -> "PolicySpec":
        """One group's rule, for all rows. If any group has a band, so has this, though it may be empty."""
        rule = self.rule_for(group)
        rule = replace(rule, review_from=rule.cuts[0]) if self.reviews else rule
        return replace(self, rule=rule, groups={}, by=(), evidence=None, group_evidence={})

    def widened(self, threshold: float) -> float:
        """The threshold that does to a 64-bit float what `threshold` does once that is rounded to the scores' type."""
        if self.score_type not in FLOAT_TYPES[:2] or math.isinf(threshold):
            return float(threshold)
        scale = ScoreScale(np.dtype(self.score_type), self.lower_is_positive)
        cut = scale.cut(threshold)
        with np.errstate(over="ignore"):
            halfway = (float(cut[0]) + float(np.nextafter(cut, -np.inf)[0])) / 2
            held = halfway if np.array([halfway], cut.dtype) >= cut else math.nextafter(halfway, math.inf)
        if math.isinf(halfway):
            held = float(cut[0])
        return -held if self.lower_is_positive else held
