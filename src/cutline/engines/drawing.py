"""Scored rows without labels, on any engine: counted in bands of score, and then drawn from strata."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.basics.arrays import Array, reverse_order
from cutline.basics.errors import InputError
from cutline.basics.threads import in_chunks
from cutline.counts.thresholds import ScoreScale
from cutline.engines.scan import Scan
from cutline.inputs.batch import Batch
from cutline.inputs.judge import Judge, all_values, judge_values
from cutline.inputs.request import JUDGE, Key

SCORE = Key("score")
_PILOT_ROWS, _BANDS = 200_000, 24
# A judge's commonest labels each have strata of their own. Its scores are parted at these shares from the top.
_JUDGE_LABELS, _JUDGE_TOPS = 3, (0.4, 0.05)


@dataclass(frozen=True)
class Cells:
    """Gives each row a code: its judge's answer times the bands, plus its band from the top. It may be pickled."""

    lower_is_positive: bool
    # The held score at which each band but the last starts, descending.
    edges: Array
    judge: Judge | None = None
    judge_edges: Array | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return 1 if self.judge_edges is None else len(self.judge_edges) + 1, len(self.edges) + 1

    def of(self, batch: Batch) -> Array:
        """Rows without a score come after all cells."""
        scores = batch.numbers[SCORE]
        held = reverse_order(scores.values) if self.lower_is_positive else scores.values
        codes = np.zeros(batch.rows, np.uint8)

        def add_bands(part: slice) -> None:
            # A few comparisons in the cache are faster than a binary search.
            for edge in self.edges:
                codes[part] += (held[part] < edge).view(np.uint8)

        in_chunks(add_bands, batch.rows, 2**16)
        if self.judge is not None and self.judge_edges is not None:
            answers = self.judge.answers(batch)
            for edge in self.judge_edges:
                codes += (answers >= edge) * np.uint8(self.shape[1])
        if scores.missing is not None:
            codes[scores.missing] = np.prod(self.shape)
        return codes


class Pool:
    """The rows that can be drawn."""

    def __init__(self, scanned: Scan, threshold: float | None, random: np.random.Generator) -> None:
        self._batches, self._random = scanned.batches, random
        self._sizes = scanned.batches.sizes
        lower = bool(scanned.request.reversed)
        judge = None if scanned.request.judge is None else _judge(scanned)
        scores, answers = self._pilot(judge)
        if not len(scores):
            raise InputError("No rows are left to draw from: every score is missing.")
        held = np.sort(reverse_order(scores) if lower else scores)[::-1]
        ranks = np.geomspace(max(len(held) / 20_000, 1), 0.7 * len(held), _BANDS).astype(np.intp)
        cut = held[:0] if threshold is None else ScoreScale(held.dtype, lower).cut(threshold)
        edges = np.unique(np.concatenate([held[ranks.clip(max=len(held) - 1)], cut]))[::-1]
        self.cells = Cells(lower, edges, judge, _judge_edges(judge, answers))
        # How many of the bands the threshold flags.
        self.flagged = None if threshold is None else int((edges[:, None] >= cut).sum())
        self._counts = np.array(self._batches.each(partial(_count, self.cells)))
        self.rows = self._counts[:, :-1].sum(axis=0).reshape(self.cells.shape)
        self.dropped = int(self._counts[:, -1].sum())
        self.stated = _mean_scores(held, edges) if not lower and held[-1] >= 0 and held[0] <= 1 else None

    def _pilot(self, judge: Judge | None) -> tuple[Array, Array]:
        """Some rows at random, to place the bands. They are the same however the rows are held."""
        total = sum(self._sizes.values())
        picked = np.arange(total) if total <= _PILOT_ROWS else np.sort(self._random.integers(total, size=_PILOT_ROWS))
        starts = np.cumsum([0, *self._sizes.values()])
        pieces = np.split(picked, picked.searchsorted(starts[1:-1]))
        own = {key: piece - start for key, piece, start in zip(self._sizes, pieces, starts, strict=False)}
        scores, answers = zip(*self._batches.each(partial(_glance, own, judge)), strict=True)
        return np.concatenate(scores), np.concatenate(answers)

    def draw(self, strata: Array, labels: Array) -> "Drawn":
        """`labels` rows from each stratum, where `strata` has that of each cell. They come shuffled."""
        of_cell = np.append(strata.ravel(), len(labels)).astype(np.uint8)
        held = np.array([np.bincount(of_cell, counts, len(labels) + 1) for counts in self._counts], np.int64)
        wanted: dict[int, list[Array]] = {key: [] for key in self._sizes}
        for size, counts in zip(labels, held.T, strict=False):
            ranks, starts = np.sort(self._random.choice(counts.sum(), size, replace=False)), counts.cumsum() - counts
            for key, own, start in zip(wanted, np.split(ranks, ranks.searchsorted(starts[1:])), starts, strict=True):
                wanted[key].append(own - start)
        found = self._batches.each(partial(_pick, self.cells, of_cell, wanted))
        rows, stratum, scores = (np.concatenate(column) for column in zip(*found, strict=True))
        batch = np.repeat(np.arange(len(found)), [len(own[0]) for own in found])
        starts = np.cumsum([0, *self._sizes.values()])
        drawn = Drawn(starts[batch] + rows, stratum, scores)
        return drawn.take(np.argsort(drawn.positions)[self._random.permutation(len(rows))])


@dataclass(frozen=True)
class Drawn:
    positions: Array
    strata: Array
    scores: Array

    def take(self, which: Array) -> "Drawn":
        return replace(self, **{name: column[which] for name, column in vars(self).items()})


def _judge(scanned: Scan) -> Judge:
    """Without a truth there are no classes, so its commonest answers stand for them."""
    counts = scanned.profile.labels.get(JUDGE)
    if counts is None:
        values = scanned.batches.fold(judge_values, all_values)
        if values is None or len(values) > _JUDGE_LABELS:
            return Judge(None)
        counts = Counter(values)
    commonest = sorted(counts, key=lambda answer: (-counts[answer], str(answer)))[:_JUDGE_LABELS]
    return Judge({answer: place for place, answer in enumerate(commonest)}, len(commonest))


def _judge_edges(judge: Judge | None, answers: Array) -> Array | None:
    if judge is None or judge.places is not None:
        return None if judge is None else np.arange(1, judge.other + 1)
    ordered = np.sort(answers[~np.isnan(answers)])[::-1]
    return np.unique(ordered[(np.array(_JUDGE_TOPS) * len(ordered)).astype(np.intp)]) if len(ordered) else None


def _mean_scores(descending: Array, edges: Array) -> Array:
    """Of each band. One that the pilot missed takes its edge."""
    bands = len(edges) - edges[::-1].searchsorted(descending, "right")
    cases, sums = (np.bincount(bands, terms, len(edges) + 1) for terms in (None, descending))
    return np.where(cases > 0, sums / np.maximum(cases, 1), np.append(edges, 0).clip(0, 1))


def _glance(rows: dict[int, Array], judge: Judge | None, key: int, batch: Batch) -> tuple[Array, Array]:
    answers = np.empty(0) if judge is None else judge.answers(batch)[rows[key]]
    return batch.numbers[SCORE].take(rows[key]).present(), answers


def _count(cells: Cells, _: int, batch: Batch) -> Array:
    codes, size = cells.of(batch), int(np.prod(cells.shape)) + 1
    return np.sum(in_chunks(lambda part: np.bincount(codes[part], minlength=size), len(codes), 2**16), axis=0)


def _pick(cells: Cells, of_cell: Array, ranks: dict[int, list[Array]], key: int, batch: Batch) -> tuple[Array, ...]:
    """The rows with these ranks in their strata, with their strata and scores."""
    strata = of_cell.take(cells.of(batch))
    picked = [np.flatnonzero(strata == place)[own] if len(own) else own for place, own in enumerate(ranks[key])]
    rows = np.concatenate(picked)
    return rows, strata[rows], batch.numbers[SCORE].values[rows]
