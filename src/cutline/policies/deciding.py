"""A policy's action for scores in memory."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.wording import all_quoted, counted
from cutline.counts.thresholds import ScoreScale
from cutline.inputs.label_names import places_among
from cutline.inputs.labels import Label, is_missing
from cutline.inputs.tensors import TwoColumns, gathered, is_batches, unbatched
from cutline.policies.matching import as_groups
from cutline.policies.spec import ACTIONS, ENOUGH_ROWS, FLOAT_TYPES, Action, PolicySpec

_NUMBERS = (float, int, np.number)
_MOST_REMEMBERED = 100_000
_FEW_GROUPS = 16
_GLANCE = 300


class _Places(dict[Label, int]):
    """Each group's rule, looked up once."""

    def __init__(self, spec: PolicySpec) -> None:
        self._spec = spec

    def __missing__(self, group: Label) -> int:
        place = self._spec.place_of(group)
        if len(self) < _MOST_REMEMBERED and not is_missing(group):
            self[group] = place
        return place

    def of_column(self, by: Any) -> Array:
        if not isinstance(by, np.ndarray) or by.ndim != 1 or by.dtype.kind not in "biuU":
            return self._one_by_one(by)
        # Comparing a whole array with each of a few values is far faster than a lookup for every row.
        common = np.unique(by[:: 1 + len(by) // 256])
        places = np.zeros(len(by), np.int16)
        for group in common if len(common) <= _FEW_GROUPS else ():
            places += (by == group) * np.int16(self[group.item()] + 1)
        others = np.flatnonzero(places == 0)
        places[others] = self._one_by_one(by[others]) + 1
        return places - 1

    def _one_by_one(self, by: Any) -> Array:
        groups = as_groups(by, len(self._spec.by))
        return np.fromiter(map(self.__getitem__, groups), np.intp, len(groups))


class Decider:
    """The part of a `Policy` that the stages before the results may know."""

    spec: PolicySpec
    _places: _Places
    _actions: tuple[Action, Action, Action]
    _lower: bool
    _cuts_by_type: dict[np.dtype[np.generic], tuple[Array, Array | None]]

    def __init__(self, spec: PolicySpec) -> None:
        vars(self).update(spec=spec, _places=_Places(spec), _cuts_by_type={})
        vars(self).update(_actions=ACTIONS[spec.kind], _lower=spec.lower_is_positive)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A policy cannot be changed, so {name} cannot be set.")

    def decide(self, scores: Any, by: Any = ...) -> Any:
        """An array of actions; for one score, one action. A missing score is an error.

        `by` has each score's group. For one score, None is the group of missing values. For many labels, the scores
        and the actions are matrices.

        >>> import cutline as cl
        >>> cl.Policy({"BR": 0.4, "DE": 0.7}).decide([0.5, 0.5], by=["BR", "DE"]).tolist()
        ['flag', 'pass']
        """
        spec = self.spec
        if spec.by_label:
            spec.check_groups(int(by is not ... and by is not None))
            return self._for_each_label(scores)
        if spec.kind == "multiclass":
            scores = self.top_probabilities(scores)
        single = isinstance(scores, _NUMBERS) and scores == scores
        grouped = by is not ... and (by is not None or (single and bool(spec.groups)))
        if grouped != bool(spec.groups):
            spec.check_groups(int(grouped))
        if single:
            return self._one(scores, self._place(by) if grouped else 0)
        values = _as_scores(_of_pair(scores, spec.pair) if spec.pair else scores)
        if not values.ndim:
            return self.decide(values[()], by)
        if spec.evidence and len(values) >= ENOUGH_ROWS:
            some = values[:: 1 + len(values) // _GLANCE]
            # `min` takes several times as long to start.
            if doubt := spec.other_scale(some.item(some.argmin()), some.item(some.argmax()), len(some)):
                warnings.warn(doubt, stacklevel=2)
        reached = self.cuts_reached(values, self._places_of(by, scores, len(values)) if grouped else 0)
        return self._names.take(reached, mode="clip")

    @lazy
    def by_label(self) -> list["Decider"]:
        return list(map(Decider, self.spec.by_label))

    def _for_each_label(self, scores: Any) -> Array:
        """Columns are found by their names, if those are the labels, and otherwise by their order."""
        labels, columns = self.spec.labels, None
        if isinstance(scores, Mapping) or hasattr(scores, "columns"):
            names = list(scores if isinstance(scores, Mapping) else getattr(scores, "column_names", scores.columns))
            if (places := places_among(labels, names, "The table of scores")) is not None:
                columns = [scores[names[place]] for place in places]
            elif isinstance(scores, Mapping):
                raise InputError(f"The policy's labels are {all_quoted(labels)}, not {all_quoted(names)}.")
        if columns is None:
            matrix = np.asanyarray(scores.toarray() if hasattr(scores, "toarray") else unbatched(scores))
            if matrix.ndim not in (1, 2) or matrix.shape[-1] != len(labels):
                wanted = f"a column for each of {counted(len(labels), 'label')}"
                raise InputError(f"The policy takes {wanted}, not the shape {matrix.shape}.")
            columns = list(matrix.T)
        return np.array([own.decide(column) for own, column in zip(self.by_label, columns, strict=True)]).T

    @lazy
    def _names(self) -> Array:
        """No wider than the actions that it gives, as copying them is most of the work."""
        passed, reviewed, flagged = self._actions
        return np.array([passed, reviewed if self.spec.reviews else passed, flagged])

    def _one(self, score: Any, place: int) -> Action:
        """Without arrays, which would take ten times as long."""
        if isinstance(score, float) or self.spec.score_type in FLOAT_TYPES:
            score = float(score)
            review, flag = self._float_cuts[place]
        elif isinstance(score, np.floating):
            cuts = self._cuts(score.dtype)[0]
            review, flag = cuts[0, place], cuts[1, place]
        else:
            score = int(score)
            review, flag = self.spec.rules[place].cuts
        if self._lower:
            return self._actions[2 if score <= flag else int(score <= review)]
        return self._actions[2 if score >= flag else int(score >= review)]

    @lazy
    def _float_cuts(self) -> list[tuple[float, ...]]:
        return [tuple(map(self.spec.widened, rule.cuts)) for rule in self.spec.rules]

    def _cuts(self, dtype: np.dtype[np.generic]) -> tuple[Array, Array | None]:
        """Each rule's two cuts in this type, and whether a score of the type can reach each, unless it can all."""
        if dtype not in self._cuts_by_type:
            scale = ScoreScale(dtype, self._lower)
            widen = self.spec.score_type in FLOAT_TYPES and dtype != self.spec.score_type
            thresholds = self._float_cuts if widen else [rule.cuts for rule in self.spec.rules]
            held = [[scale.cut(threshold) for threshold in pair] for pair in thresholds]
            cuts = [[scale.shown(cut[0]) if len(cut) else 0 for cut in pair] for pair in held]
            reachable = [[len(cut) > 0 for cut in pair] for pair in held]
            self._cuts_by_type[dtype] = np.array(cuts, dtype).T, None if np.all(reachable) else np.array(reachable).T
        return self._cuts_by_type[dtype]

    def cuts_reached(self, scores: Array, places: Array | int) -> Array:
        """For each score, and the place of its rule: 0, 1 or 2.

        >>> import numpy as np
        >>> import cutline as cl
        >>> cl.Policy(0.9, review_from=0.4).cuts_reached(np.array([0.1, 0.5, 0.9]), 0).tolist()
        [0, 1, 2]
        """
        if self.spec.score_type in FLOAT_TYPES and scores.dtype != self.spec.score_type:
            scores = scores.astype(float, copy=False)
        cuts, reachable = self._cuts(scores.dtype)

        def reaches(side: int) -> Array:
            cut = cuts[side][places]
            reached = scores <= cut if self._lower else scores >= cut
            return (reached if reachable is None else reached & reachable[side][places]).view(np.uint8)

        flagged = reaches(1)
        return flagged + (reaches(0) if self.spec.reviews else flagged)

    def _place(self, group: Any) -> int:
        try:
            return self._places[group]
        except TypeError:
            raise InputError(f"One score takes one group, but by= is a {type(group).__name__}.") from None

    def _places_of(self, by: Any, scores: object, rows: int) -> Array | int:
        if isinstance(by, str | bytes) or not np.iterable(by):
            return self._place(by)
        if hasattr(scores, "iloc") and hasattr(by, "iloc"):
            from cutline.inputs.vectors import check_alignment

            check_alignment([("The scores", scores), ("by", by)])
        places = self._places.of_column(by)
        if len(places) != rows:
            raise InputError(f"There are {counted(rows, 'score')}, but by= has {counted(len(places), 'row')}.")
        return places

    def top_probabilities(self, scores: Any) -> Any:
        """For many classes: what is compared with the threshold. The columns' order does not matter.

        >>> import cutline as cl
        >>> cl.Policy.for_classes(0.7, ["a", "b"]).top_probabilities([[0.2, 0.8]]).tolist()
        [0.8]
        """
        scores = gathered(scores)
        scores = unbatched(scores, len(scores) if is_batches(scores) else None)
        matrix = np.array(list(scores.values())).T if isinstance(scores, Mapping) else np.asarray(scores)
        classes = len(self.spec.labels)
        if matrix.ndim not in (1, 2) or matrix.shape[-1] != classes:
            raise InputError(f"The policy takes a column for each of {classes} classes, not the shape {matrix.shape}.")
        matrix = _as_scores(matrix.ravel(), classes).reshape(matrix.shape)
        top = matrix.max(axis=-1)
        if not self.spec.logits:
            return top
        below = matrix != top[..., None]
        return 1 / np.exp(np.subtract(matrix, top[..., None], np.zeros(matrix.shape), where=below, dtype=float)).sum(-1)


def _of_pair(given: Any, pair: TwoColumns) -> Any:
    """Two columns are read as the evaluation read them. A frame's are not, as its names may give another order."""
    given = unbatched(given)
    if hasattr(given, "columns") or (matrix := np.asarray(given)).shape[1:] != (2,) or np.ma.is_masked(given):
        return given
    from cutline.inputs.shapes import both_columns

    try:
        return both_columns(matrix, pair.logits, "The scores")[pair.positive]
    except InputError:
        kind = "logits, but these are probabilities" if pair.logits else "probabilities that add up to 1, unlike these"
        raise InputError(f"The policy was chosen on two columns of {kind}.") from None


def _as_scores(given: Any, per_row: int = 1) -> Array:
    given = unbatched(given)
    scores = np.asarray(given)
    if scores.dtype.kind not in "biuf" or scores.ndim > 1 or np.ma.is_masked(given):
        # What is not plain numbers is read as the evaluation read it, which takes Polars.
        from cutline.inputs.numbers import as_numbers
        from cutline.inputs.vectors import as_vector

        numbers = as_numbers(as_vector(given if scores.ndim else [given], "The scores"), "The scores")
        filled = numbers.values if numbers.missing is None else np.where(numbers.missing, np.nan, numbers.values)
        scores = filled if scores.ndim else filled.reshape(())
    # `argmax` stops at the first NaN.
    if scores.dtype.kind == "f" and scores.size and math.isnan(scores.flat[scores.argmax()]):
        gaps = np.flatnonzero(np.isnan(scores))
        row = int(gaps[0]) // per_row
        where = f"{counted(len(gaps), 'score')} missing, first in row {row + 1:,}" if scores.ndim else "none"
        raise InputError(f"A policy needs a score to act on, but got {where}. Fill in or leave out such rows.", row=row)
    return scores.view(np.uint8) if scores.dtype.kind == "b" else scores
