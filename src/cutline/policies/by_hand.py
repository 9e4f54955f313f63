"""Policies from the numbers that users type."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.typed import number
from cutline.basics.wording import all_quoted, quoted
from cutline.decisions.rule import DecisionRule
from cutline.inputs.labels import Label, as_labels, is_missing
from cutline.policies.matching import GroupColumn, as_python
from cutline.policies.spec import PolicySpec


def binary(threshold: object, review_from: object, default: object, lower: bool, score_type: Any) -> PolicySpec:
    def rule(flag: object, review: object) -> DecisionRule:
        start = None if review is None else number(review, "review_from")
        return DecisionRule(number(flag, "The threshold"), lower, "given", review_from=start)

    type_name = score_type if score_type is None or isinstance(score_type, str) else np.dtype(score_type).name
    if not isinstance(threshold, Mapping):
        if default is not None or isinstance(review_from, Mapping):
            raise InputError("A default, or a review_from for each group, needs a threshold for each group.")
        return PolicySpec(rule=rule(threshold, review_from), score_type=type_name)
    if not 0 < len(threshold) <= limits.GROUPS:
        raise InputError(f"A policy by group has 1 to {limits.GROUPS:,} groups, but this one has {len(threshold):,}.")
    own, shared = (review_from, None) if isinstance(review_from, Mapping) else ({}, review_from)
    if strays := [group for group in own if group not in threshold]:
        raise InputError(f"review_from names {all_quoted(strays)}, for which there is no threshold.")
    groups = {_plain(group): rule(flag, own.get(group, shared)) for group, flag in threshold.items()}
    if len(groups) < len(threshold):
        raise InputError("None, NaN and blank text all name the rows whose group is missing. Give them one threshold.")
    other = None if default is None else rule(default, shared)
    return PolicySpec(rule=other, groups=groups, by=columns_of(groups), score_type=type_name)


def multiclass(threshold: object, labels: Iterable[object], logits: bool) -> PolicySpec:
    classes = tuple(as_labels(labels))
    if len(classes) < 2:
        raise InputError(f"A policy for many classes needs each column's label, but got {quoted(labels)}.")
    rule = DecisionRule(number(threshold, "The threshold"), False, "given")
    return PolicySpec(kind="multiclass", rule=rule, labels=classes, logits=logits)


def columns_of(groups: Iterable[Label]) -> tuple[GroupColumn, ...]:
    rows = [group if isinstance(group, tuple) else (group,) for group in groups]
    return tuple(GroupColumn(tuple(dict.fromkeys(levels))) for levels in zip(*rows, strict=False))


def _plain(group: Label) -> Label:
    if isinstance(group, tuple):
        return tuple(map(_plain, group)) if len(group) > 1 else _plain(group[0])
    level = as_python(group)
    return None if is_missing(level) else level
