"""A policy as a SQL expression. Names and groups are always quoted, so they stay text."""

import math
import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from cutline.basics.errors import InputError
from cutline.basics.wording import all_quoted, quoted
from cutline.decisions.rule import DecisionRule
from cutline.policies.matching import GroupColumn
from cutline.policies.spec import ACTIONS, FLOAT_TYPES, PolicySpec

DIALECTS = ("standard", "spark")
# Standard SQL has no patterns, so it can only undo the commonest ways in which a name differs from its plain form.
_STRAYS = [*((space, " ") for space in "\t\n\r\xa0"), ("\u200b", ""), ("\ufeff", ""), ("  ", " "), ("  ", " ")]
# A decimal of more digits may not become the nearest float.
_SAFE_DIGITS = 15


def as_sql(spec: PolicySpec, scores: Sequence[str], by: Sequence[str], dialect: str) -> str:
    if dialect not in DIALECTS:
        raise InputError(f"The dialect is {all_quoted(DIALECTS, joiner='or')}, but not {quoted(dialect)}.")
    if spec.logits:
        raise InputError("Standard SQL has no safe softmax, and this policy is for logits. Choose on probabilities.")
    return _Query(spec, dialect == "spark", scores, by).text()


@dataclass(frozen=True)
class _Query:
    spec: PolicySpec
    spark: bool
    scores: Sequence[str]
    by: Sequence[str]

    def text(self) -> str:
        if self.spec.by_label:
            each = zip(self.spec.by_label, self.scores, map(self._name, self.spec.outputs), strict=True)
            return ",\n".join(f"{_Query(own, self.spark, [score], ()).text()} AS {name}" for own, score, name in each)
        missing = " OR ".join(self._is_missing(self._name(score)) for score in self.scores)
        places = list(self.spec.places.items())
        action = self._by_group(places, 0) if self.by else self._action(self.spec.rule)
        return f"CASE WHEN {missing} THEN NULL\nELSE {action}\nEND"

    def _name(self, column: str) -> str:
        # Spark expands ${...} before it parses, even between quotes.
        if not isinstance(column, str) or not column or "\0" in column or (self.spark and "${" in column):
            raise InputError(f"SQL cannot name a column {quoted(column)}.")
        mark = "`" if self.spark else '"'
        return mark + column.replace(mark, mark * 2) + mark

    def _literal(self, text: str) -> str:
        if self.spark:
            return "'" + re.sub(r"['\\$\x00-\x1f\xa0\u200b\ufeff]", lambda found: f"\\u{ord(found[0]):04x}", text) + "'"
        if "\0" in text:
            raise InputError(f"SQL cannot hold the group {quoted(text)}.")
        return "'" + text.replace("'", "''") + "'"

    def _is_missing(self, column: str) -> str:
        if self.spark:
            return f"{column} IS NULL OR isnan({column})"
        # NaN either differs from itself, or ranks above all numbers, whatever its sign. SQLite takes a name that
        # it does not know for text, which would reach every threshold, and which differs from its product with 1.
        return f"{column} IS NULL OR {column} <> {column} * 1 OR ({column} > 0 AND {column} * -1e0 > 0)"

    def _action(self, rule: DecisionRule | None) -> str:
        if rule is None:
            return "NULL"
        passed, reviewed, flagged = ACTIONS[self.spec.kind]
        review = "" if rule.review_from is None else f" WHEN {self._any_reaches(rule.review_from)} THEN '{reviewed}'"
        return f"CASE WHEN {self._any_reaches(rule.threshold)} THEN '{flagged}'{review} ELSE '{passed}' END"

    def _any_reaches(self, threshold: float) -> str:
        return " OR ".join(self._reaches(self._name(score), threshold) for score in self.scores)

    def _reaches(self, score: str, threshold: float) -> str:
        sign = "<" if self.spec.lower_is_positive else ">"
        if math.isinf(threshold):
            flags_all = (threshold > 0) == self.spec.lower_is_positive
            return "1 = 1" if flags_all else f"{score} {sign} {math.copysign(sys.float_info.max, threshold)!r}"
        if self.spec.score_type in FLOAT_TYPES:
            return f"{score} {sign}= {_double(self.spec.widened(threshold))}"
        # An exact literal takes the column's type, which is what the scores are compared in.
        if threshold == int(threshold) and abs(threshold) < 2**64:
            exact = str(int(threshold))
        else:
            short = len(repr(abs(threshold)).replace(".", "").lstrip("0")) <= _SAFE_DIGITS
            exact = repr(threshold) if short else _double(threshold)
        if not self.spark:
            return f"{score} {sign}= {exact}"
        # Spark would widen a float instead.
        return f"IF(typeof({score}) = 'float', {score} {sign}= CAST({exact} AS FLOAT), {score} {sign}= {exact})"

    def _by_group(self, places: list[tuple[tuple[int, ...], int]], depth: int) -> str:
        """For the groups in `places`, which agree in the columns before `depth`."""
        if depth == len(self.by):
            return self._action(self.spec.rules[places[0][1]])
        sharing: dict[int, list[tuple[tuple[int, ...], int]]] = {}
        for levels, place in places:
            sharing.setdefault(levels[depth], []).append((levels, place))
        actions = {level: self._by_group(own, depth + 1) for level, own in sharing.items()}
        column, name, other = self.spec.by[depth], self._name(self.by[depth]), self._action(self.spec.rule)
        start, cases = (self._ranges if column.edges else self._names)(column, name)
        margin = "\n" + "  " * (depth + 1)
        lines = [f"WHEN {case} THEN {actions.get(level, other)}" for case, level in cases.items()]
        return margin.join([start, *lines, f"ELSE {other} END"])

    def _ranges(self, column: GroupColumn, name: str) -> tuple[str, dict[str, int]]:
        codes = "".join(f" OR {self._as_text(name)} = {self._literal(code)}" for code in column.missing)
        cases = {self._is_missing(name) + codes: len(column.levels) - 1}
        cases |= {f"{name} < {_double(edge)}": level for level, edge in enumerate(column.edges)}
        return "CASE", cases | {"1 = 1": len(column.edges)}

    def _as_text(self, name: str) -> str:
        return f"CAST({name} AS {'STRING' if self.spark else 'VARCHAR'})"

    def _names(self, column: GroupColumn, name: str) -> tuple[str, dict[str, int]]:
        text = self._as_text(name)
        for stray, plain in _STRAYS if any(isinstance(level, str) for level in column.levels) else ():
            text = f"REPLACE({text}, {self._literal(stray)}, {self._literal(plain)})"
        spellings = dict(column.spellings)
        for level, written in enumerate(column.levels):
            forms = [unicodedata.normalize("NFD", written), written] if isinstance(written, str) else []
            spellings |= {form.strip(): level for form in forms}
        ordered = sorted(spellings.items(), key=lambda item: item[1])
        return f"CASE COALESCE(TRIM({text}), '')", {self._literal(spelling): level for spelling, level in ordered}


def _double(value: float) -> str:
    """With an exponent, a literal is a 64-bit float."""
    digits = repr(float(value))
    return digits if "e" in digits else f"{digits}e0"
