"""A policy as a Polars expression, with no Python inside."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace

import polars as pl
import polars.selectors as cs

from cutline.policies.matching import UNKNOWN, GroupColumn
from cutline.policies.spec import ACTION, ACTIONS, FLOAT_TYPES, PolicySpec

# As in `plain_name`.
_INVISIBLE, _SPACES = r"[\p{Cf}\u034f\ufe0e\ufe0f]", r"[\s\x1c-\x1f]+"
# Of a number, or of a time's seconds before any zone.
_TRAILING_ZEROS = r"^(-?(?:0|[1-9][0-9]*)|.* [0-9:]{8})(?:\.0+|(\.[0-9]*[1-9])0+)([+-][0-9]{2}:[0-9]{2})?$"
# Beyond every 64-bit integer.
_FAR = 2**65


def as_expression(spec: PolicySpec, scores: Sequence[str | pl.Expr], by: Sequence[str | pl.Expr]) -> pl.Expr:
    if spec.by_label:
        each = zip(spec.by_label, scores, spec.outputs, strict=True)
        return pl.struct(as_expression(own, [score], ()).alias(name) for own, score, name in each).alias(ACTION)
    columns = [_column(score) for score in scores]
    score = columns[0] if spec.kind == "binary" else _top_probability(columns, spec.logits)
    place = _place(spec, [_column(own) for own in by]) if by else None
    known = pl.all_horizontal(column.cast(pl.Float64).is_not_nan() for column in columns)
    if place is not None:
        known &= place < len(spec.rules)
    passed, reviewed, flagged = map(pl.lit, ACTIONS[spec.kind])
    unflagged = pl.when(_reaches(spec, score, place, 0)).then(reviewed).otherwise(passed) if spec.reviews else passed
    action = pl.when(_reaches(spec, score, place, 1)).then(flagged).otherwise(unflagged)
    return pl.when(known).then(action).alias(ACTION)


def _column(given: str | pl.Expr) -> pl.Expr:
    """`pl.col` would take a name such as ^a$ for a pattern."""
    return cs.by_name(given).as_expr() if isinstance(given, str) else given


def _top_probability(columns: list[pl.Expr], logits: bool) -> pl.Expr:
    top = pl.max_horizontal(columns)
    if not logits:
        return top
    wide = top.cast(pl.Float64)
    return 1 / pl.sum_horizontal(pl.when(own == top).then(1.0).otherwise((own - wide).exp()) for own in columns)


def _reaches(spec: PolicySpec, score: pl.Expr, place: pl.Expr | None, side: int) -> pl.Expr:
    cuts = [rule.cuts[side] for rule in spec.rules]

    def compared(kind: type[pl.DataType], values: list[float]) -> pl.Expr:
        own = pl.Series(values, dtype=kind)
        cut = pl.lit(own).first() if place is None else place.replace_strict(range(len(own)), own, default=None)
        return (operator.le if spec.lower_is_positive else operator.ge)(score.cast(kind, strict=False), cut)

    def as_float(name: str | None) -> pl.Expr:
        return compared(pl.Float64, list(map(replace(spec, score_type=name).widened, cuts)))

    if spec.score_type in FLOAT_TYPES:
        return as_float(spec.score_type)
    whole = math.floor if spec.lower_is_positive else math.ceil
    kind = pl.dtype_of(score)
    return (
        pl.when(kind.matches(cs.integer()))
        .then(compared(pl.Int128, [whole(min(max(cut, -_FAR), _FAR)) for cut in cuts]))
        .when(kind.matches(cs.by_dtype(pl.Float32)))
        .then(as_float("float32"))
        .when(kind.matches(cs.by_dtype(pl.Float16)))
        .then(as_float("float16"))
        .otherwise(as_float(None))
    )


def _place(spec: PolicySpec, by: list[pl.Expr]) -> pl.Expr:
    """As `PolicySpec.place_of`, but one past the rules where that refuses."""
    code, codes = pl.lit(0, pl.Int128), [0] * len(spec.places)
    for depth, (column, values) in enumerate(zip(spec.by, by, strict=True)):
        # One more than the levels, for UNKNOWN.
        base = len(column.levels) + 1
        code = code * base + _level(column, values)
        codes = [own * base + levels[depth] for own, levels in zip(codes, spec.places, strict=True)]
    return code.replace_strict(pl.Series(codes, dtype=pl.Int128), list(spec.places.values()), default=len(spec.groups))


def _level(column: GroupColumn, values: pl.Expr) -> pl.Expr:
    """As `GroupColumn.place`."""
    text = values.cast(pl.String).str.replace_all(_INVISIBLE, "").str.normalize("NFC")
    text = text.str.replace_all(_SPACES, " ").str.strip_chars(" ").fill_null("")

    def looked_up(spelling: pl.Expr) -> pl.Expr:
        return spelling.replace_strict(column.spellings, default=None, return_dtype=pl.Int64)

    if column.edges:
        measured = values.cast(pl.Float64, strict=False).fill_nan(None)
        other = pl.sum_horizontal((measured >= edge for edge in column.edges), ignore_nulls=False)
    else:
        other = looked_up(text.str.replace(_TRAILING_ZEROS, "${1}${2}${3}"))
    return pl.coalesce(looked_up(text), other, UNKNOWN)
