"""A policy as JSON. Files of format 1 are out in the world, so what is read here must stay readable."""

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.wording import all_quoted, nearest, quoted
from cutline.decisions.rule import DecisionRule
from cutline.inputs.costs import as_costs
from cutline.inputs.labels import Label
from cutline.inputs.tensors import TwoColumns
from cutline.policies.by_hand import columns_of
from cutline.policies.evidence import Evidence, Provenance, ScoreDistribution
from cutline.policies.matching import GroupColumn, text_of
from cutline.policies.spec import ACTIONS, PolicySpec

FORMAT = 1
Document = dict[str, Any]
Out = TypeVar("Out")

_INFINITIES = {"Infinity": math.inf, "-Infinity": -math.inf}
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list", dict: "an object", int: "a number"}


def as_document(spec: PolicySpec) -> Document:
    document: Document = {"format": FORMAT, "kind": spec.kind}
    if spec.kind == "multiclass":
        document |= {"labels": spec.labels, "logits": spec.logits}
    elif spec.kind == "binary":
        document["lower_is_positive"] = spec.lower_is_positive
    if spec.pair:
        document["two_columns"] = spec.pair._asdict()
    document["score_type"] = spec.score_type
    if spec.groups:
        document["default"] = spec.rule and _rule(spec.rule)
    elif spec.rule:
        document |= _rule(spec.rule)
    if chosen := spec.provenance:
        document |= {"goal": chosen.goal, "status": chosen.status, "guarantee": chosen.guarantee}
        stated = ("positive_label", "negative_label", "prevalence", "confidence_level")
        document["scenario"] = {name: getattr(chosen, name) for name in stated}
        document["scenario"]["costs"] = chosen.costs and chosen.costs.to_dict()
        document["findings"] = [finding.to_dict() for finding in chosen.findings]
    document |= _evidence(spec.evidence)
    if spec.groups:
        document["by"] = [_column(column) for column in spec.by]
        document["groups"] = [
            {"group": group} | _rule(rule) | _evidence(spec.group_evidence.get(group))
            for group, rule in spec.groups.items()
        ]
    if spec.by_label:
        document["labels"] = [
            {"label": label} | _rule(own.rules[0]) | _evidence(own.evidence)
            for label, own in zip(spec.labels, spec.by_label, strict=True)
        ]
    return _strict(document)


def _rule(rule: DecisionRule) -> Document:
    return {"threshold": rule.threshold} | ({} if rule.review_from is None else {"review_from": rule.review_from})


def _evidence(evidence: Evidence | None) -> Document:
    return {} if evidence is None else {"evidence": asdict(evidence)}


def _column(column: GroupColumn) -> Document:
    ranges = {"edges": column.edges, "ranges": column.levels[:-1]} if column.edges else {}
    return {"column": column.name} | ranges | ({"missing": column.missing} if column.missing else {})


def _strict(value: object) -> Any:
    """A label of a type that JSON lacks becomes the text that it is matched by."""
    if isinstance(value, float) and not math.isfinite(value):
        return next((word for word, infinity in _INFINITIES.items() if infinity == value), None)
    if isinstance(value, Mapping):
        return {name: _strict(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(inner) for inner in value]
    return value if isinstance(value, str | int | float | None) else text_of(value)


def as_file(spec: PolicySpec) -> bytes:
    return f"{_indented(as_document(spec))}\n".encode(errors="backslashreplace")


def _indented(value: object, margin: str = "") -> str:
    """An entry to a line, but lists of plain values on one."""
    inside = margin + "  "
    if isinstance(value, dict) and value:
        lines = [f"{inside}{json.dumps(name)}: {_indented(inner, inside)}" for name, inner in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
    if isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        return "[\n" + ",\n".join(inside + _indented(inner, inside) for inner in value) + f"\n{margin}]"
    return json.dumps(value, ensure_ascii=False)


def load(path: str | os.PathLike[str]) -> PolicySpec:
    name, file = quoted(str(path), 200), Path(path).expanduser()
    try:
        with file.open("rb") as opened:
            content = opened.read(limits.POLICY_BYTES + 1)
    except OSError as error:
        raise InputError(f"Could not read the policy {name}: {error.strerror}.") from None
    try:
        return _spec(_Entries(_parse(content), ""), file.absolute())
    except InputError as error:
        raise InputError(f"The policy {name} cannot be used. {error}") from None


def _parse(content: bytes) -> object:
    if len(content) > limits.POLICY_BYTES:
        raise InputError(f"It is larger than the limit of {limits.POLICY_BYTES // 2**20} MiB. Is it a file of data?")
    try:
        return json.loads(content, object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        fault = f"is not valid JSON at line {error.lineno}, column {error.colno}"
    except RecursionError:
        fault = "is nested too deeply"
    except ValueError:
        fault = "is not JSON in UTF-8"
    raise InputError(f"It {fault}. If it is damaged, save the policy again.")


def _without_repeats(pairs: list[tuple[str, object]]) -> Document:
    entries: Document = {}
    for name, value in pairs:
        if name in entries:
            raise InputError(f"It gives {quoted(name)} twice. Keep one.")
        entries[name] = value
    return entries


def _refuse_constant(word: str) -> NoReturn:
    raise InputError(f'It holds {word}, which JSON lacks. An infinite threshold is written "Infinity", in quotes.')


class _Entries:
    """One JSON object, whose entries are checked as they are taken."""

    def __init__(self, value: object, place: str) -> None:
        if not isinstance(value, dict):
            raise InputError(f"A policy is a JSON object, but this is {_shown(value)}.")
        self._entries, self._place, self._asked = value, place, set[str]()

    def has(self, name: str) -> bool:
        self._asked.add(name)
        return self._entries.get(name) is not None

    def refuse(self, name: str, wanted: str) -> NoReturn:
        where = quoted(self._place + name)
        if name not in self._entries:
            raise InputError(f"It lacks {where}.")
        raise InputError(f"{where} must be {wanted}, but is {_shown(self._entries[name])}.")

    def take(self, name: str, kind: type[Out]) -> Out:
        if not self.has(name) or type(self._entries[name]) is not kind:
            self.refuse(name, _TYPE_NAMES[kind])
        return self._entries[name]

    def number(self, name: str, low: float = -math.inf, high: float = math.inf) -> float:
        value = self._entries[name] if self.has(name) else None
        value = _INFINITIES.get(value) if isinstance(value, str) else value
        fits = type(value) is float or (type(value) is int and abs(value) < 10**300)
        if value is None or not fits or not low <= value <= high:
            self.refuse(name, "a number" if math.isinf(low) else f"a number from {low:g} to {high:g}")
        return value

    def label(self, name: str) -> Label:
        self.has(name)
        value = self._entries.get(name, {})
        if any(isinstance(level, list | dict) for level in (value if isinstance(value, list) else [value])):
            self.refuse(name, "text, a number, true, false or null")
        return tuple(value) if isinstance(value, list) else value

    def each(self, name: str, read: Callable[["_Entries", str], Out]) -> tuple[Out, ...]:
        if len(listed := self.take(name, list) if self.has(name) else []) > limits.GROUPS:
            raise InputError(
                f"{quoted(self._place + name)} has {len(listed):,} entries, and the limit is {limits.GROUPS:,}."
            )
        items = {f"{name}[{place}]": item for place, item in enumerate(listed)}
        inner = _Entries(items, self._place)
        return tuple(read(inner, key) for key in items)

    def inner(self, name: str) -> "_Entries":
        return _Entries(self.take(name, dict), f"{self._place}{name}.")

    def finish(self) -> None:
        """A mistyped key must not quietly change a decision."""
        for name in sorted(self._entries.keys() - self._asked):
            raise InputError(f"{quoted(self._place + name)} is not part of such a policy.{nearest(name, self._asked)}")


def _shown(value: object) -> str:
    return (
        _TYPE_NAMES[type(value)] if isinstance(value, list | dict) else quoted(value if value is not None else "null")
    )


def _spec(top: _Entries, path: Path) -> PolicySpec:
    if (version := top.take("format", int)) > FORMAT:
        raise InputError(
            f"Its format is {quoted(version)}, and this version of cutline reads {FORMAT}. Upgrade cutline."
        )
    if version < FORMAT:
        top.refuse("format", str(FORMAT))
    kind: Any = top.take("kind", str)
    if kind not in ACTIONS:
        known = all_quoted(ACTIONS)
        raise InputError(f"Its kind is {quoted(kind)}, and this version knows {known}. A newer cutline may know it.")
    fields = {"binary": _binary, "multiclass": _multiclass, "multilabel": _multilabel}[kind](top)
    fields["score_type"] = top.take("score_type", str) if top.has("score_type") else None
    fields["provenance"] = _provenance(top) if top.has("goal") else None
    fields["evidence"] = _read_evidence(top)
    top.finish()
    if kind == "multilabel":
        return PolicySpec.for_labels(file=path, **fields)
    return PolicySpec(kind=kind, file=path, **fields)


def _multilabel(top: _Entries) -> Document:
    own = {}
    for entries in top.each("labels", _Entries.inner):
        if (label := entries.label("label")) in own:
            top.refuse("labels", "a list that names each label once")
        rule = DecisionRule(entries.number("threshold"), False, "given")
        own[label] = PolicySpec(rule=rule, evidence=_read_evidence(entries))
        entries.finish()
    return {"own": own}


def _multiclass(top: _Entries) -> Document:
    if len(labels := top.each("labels", _Entries.label)) < 2:
        top.refuse("labels", "two or more classes")
    rule = DecisionRule(top.number("threshold"), False, "given")
    return {"rule": rule, "labels": labels, "logits": top.take("logits", bool)}


def _binary(top: _Entries) -> Document:
    lower = top.take("lower_is_positive", bool)

    def rule(entries: _Entries) -> DecisionRule:
        review_from = entries.number("review_from") if entries.has("review_from") else None
        return DecisionRule(entries.number("threshold"), lower, "given", review_from=review_from)

    if not top.has("groups"):
        return {"rule": rule(top), "pair": _read_pair(top.inner("two_columns")) if top.has("two_columns") else None}
    members = top.each("groups", _Entries.inner)
    groups = {member.label("group"): rule(member) for member in members}
    if not members or len(groups) < len(members):
        raise InputError("'groups' must name one or more groups, each once.")
    evidence = {group: own for group, member in zip(groups, members, strict=True) if (own := _read_evidence(member))}
    default = top.inner("default") if top.has("default") else None
    fields: Document = {"rule": default and rule(default), "groups": groups, "group_evidence": evidence}
    stated, found = top.each("by", _Entries.inner), columns_of(groups)
    if len(stated) != len(found):
        top.refuse("by", "a list with an entry for each column of the groups")
    fields["by"] = tuple(map(_read_column, stated, found))
    for entries in (*members, *stated, *filter(None, [default])):
        entries.finish()
    return fields


def _read_pair(entries: _Entries) -> TwoColumns:
    pair = TwoColumns(entries.take("positive", int), entries.take("logits", bool))
    if pair.positive not in (0, 1):
        entries.refuse("positive", "0 or 1")
    entries.finish()
    return pair


def _read_column(entries: _Entries, found: GroupColumn) -> GroupColumn:
    edges, ranges = entries.each("edges", _Entries.number), entries.each("ranges", _Entries.label)
    if edges and (len(ranges) != len(edges) + 1 or list(edges) != sorted(set(edges))):
        entries.refuse("edges", "ascending, and one fewer than the ranges")
    missing = entries.each("missing", lambda inner, name: inner.take(name, str))
    return GroupColumn((*ranges, None) if edges else found.levels, entries.take("column", str), edges, missing)


def _provenance(top: _Entries) -> Provenance:
    status: Any = top.take("status", str)
    if status not in ("met", "unproven"):
        top.refuse("status", "'met' or 'unproven'")
    scenario = top.inner("scenario")
    cells = scenario.take("costs", dict) if scenario.has("costs") else {}
    found = top.each("findings", _Entries.inner)
    return Provenance(
        goal=top.take("goal", str),
        status=status,
        guarantee=top.take("guarantee", bool),
        confidence_level=scenario.number("confidence_level", 0.5, 0.9999999),
        positive_label=scenario.label("positive_label"),
        negative_label=scenario.label("negative_label"),
        prevalence=scenario.number("prevalence", 0, 1) if scenario.has("prevalence") else None,
        costs=as_costs({cell: scenario.inner("costs").label(cell) for cell in cells} or None),
        findings=tuple(Finding(own.take("code", str), own.take("message", str)) for own in found),
    )


def _read_evidence(owner: _Entries) -> Evidence | None:
    if not owner.has("evidence"):
        return None
    entries = owner.inner("evidence")
    scores = entries.inner("scores")
    edges = scores.each("edges", _Entries.number)
    shares = scores.each("shares", lambda inner, name: inner.number(name, 0, 1))
    if len(shares) != len(edges) + 1 or not math.isclose(sum(shares), 1, abs_tol=1e-6):
        scores.refuse("shares", "one more than the edges, and add up to 1")
    if list(edges) not in (sorted(edges), sorted(edges, reverse=True)):
        scores.refuse("edges", "in order")
    return Evidence(
        rows=entries.number("rows", 0, limits.CASES),
        effective_rows=entries.number("effective_rows", 0, 2 * limits.CASES),
        flag_rate=entries.number("flag_rate", 0, 1),
        review_rate=entries.number("review_rate", 0, 1),
        scores=ScoreDistribution(edges, shares),
        positives=entries.number("positives", 0, limits.CASES) if entries.has("positives") else None,
        conditions=entries.each("conditions", _read_condition),
    )


def _read_condition(owner: _Entries, name: str) -> Document:
    entries = owner.inner(name)
    return {key: entries.label(key) for key in owner.take(name, dict)}
