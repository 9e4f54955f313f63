"""Strata for rows of which only some have a label. Within each, the share that has one does not change.

No split looks at what the labels say, so the variance within a stratum is not flattered.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cutline.basics.arrays import Array, ratio

# The deviance at which two shares count as different. Chance reaches it once in 2,000 tests.
_CHANGE = 12.0
# A part without any label must be clearer still, as its bounds take in all that is possible. Once in 20,000.
_GAP = 20.0
# The labels that each part needs, where the share does not change: of a kind of answer, and of a range of scores.
_FEWEST_OF_A_KIND, _FEWEST_IN_A_RANGE, _MOST_RANGES = 5, 20, 48
# Codes that are `given` are always kept apart, and those of a `group` only where its share labelled differs.
Kind = Literal["given", "answer", "range", "group"]


@dataclass(frozen=True)
class Stratifier:
    """A code for each entry. Those of a `range` are in order."""

    kind: Kind
    codes: Array
    # For a range: the code from which rows are usually flagged, if there is one.
    customary: int | None = None


def _deviance(rows: Array, labelled: Array, all_rows: float, all_labelled: float) -> Array:
    """Of one share for some rows and another for the rest, against one for all. 0 where that is no evidence."""

    def fit(size: Array | float, hits: Array | float) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.nansum([own * np.log(ratio(own, size)) for own in (hits, size - hits)], axis=0)

    gain = 2 * (fit(rows, labelled) + fit(all_rows - rows, all_labelled - labelled) - fit(all_rows, all_labelled))
    return np.where(gain > np.where((labelled == 0) | (labelled == all_labelled), _GAP, _CHANGE), gain, 0.0)


def changes(rows: Array, labelled: Array) -> tuple[list[int], float]:
    """For cells in order: those at which the share labelled changes, and the deviance of the clearest change."""
    found, clearest, open_ranges = [], 0.0, [(0, len(rows))]
    while open_ranges:
        start, stop = open_ranges.pop()
        below, hits = rows[start:stop].cumsum(), labelled[start:stop].cumsum()
        gains = _deviance(below[:-1], hits[:-1], below[-1], hits[-1])
        if gains.any():
            cut, clearest = start + 1 + int(gains.argmax()), max(clearest, float(gains.max()))
            found.append(cut)
            open_ranges += [(start, cut), (cut, stop)]
    return found, clearest


def even_cuts(labelled: Array) -> Array:
    """The cells that start ranges with about as many labels each."""
    running = labelled.cumsum()
    ranges = int(np.clip(running[-1] // (_FEWEST_IN_A_RANGE / 4), 1, _MOST_RANGES))
    return running.searchsorted(running[-1] * np.arange(1, ranges) / ranges, "right")


def stratify(features: Sequence[Stratifier], rows: Array, labelled: Array) -> Array:
    """The stratum of each entry, which holds so many `rows`, and so many of them `labelled`."""
    strata, count = np.zeros(len(rows), np.intp), 0
    fewest = max(_FEWEST_IN_A_RANGE, labelled.sum() / _MOST_RANGES)
    waiting = [(np.arange(len(rows)), 0)]
    while waiting:
        entries, turn = waiting.pop()
        own = [Stratifier(feature.kind, feature.codes[entries], feature.customary) for feature in features]
        parts = next(_splits(own, rows[entries], labelled[entries], fewest, turn), None)
        if parts is None:
            strata[entries], count = count, count + 1
        else:
            order = parts.argsort(kind="stable")
            waiting += [
                (entries[part], turn + 1) for part in np.split(order, np.flatnonzero(np.diff(parts[order])) + 1)
            ]
    return strata


def _splits(features: Sequence[Stratifier], rows: Array, labelled: Array, fewest: float, turn: int) -> Iterator[Array]:
    """Ways to part the entries, the most needed first."""
    features = [feature for feature in features if feature.codes.min() < feature.codes.max()]
    yield from (feature.codes for feature in features if feature.kind == "given")
    total = labelled.sum()
    if not features or not total:
        return

    def up_to(feature: Stratifier, terms: Array) -> Array:
        sums = np.bincount(feature.codes, terms)
        return sums.cumsum() if feature.kind == "range" else sums

    def parted(feature: Stratifier, code: int) -> Array:
        return feature.codes > code if feature.kind == "range" else feature.codes == code

    hits = [up_to(feature, labelled) for feature in features]
    gains = [_deviance(up_to(own, rows), hit, rows.sum(), total) for own, hit in zip(features, hits, strict=True)]
    clearest = int(np.argmax([gain.max() for gain in gains]))
    if gains[clearest].any():
        yield parted(features[clearest], int(gains[clearest].argmax()))

    smaller = [np.minimum(hit, total - hit) for hit in hits]
    for feature, size in zip(features, smaller, strict=True):
        code = int(size.argmax()) if feature.kind == "answer" else (feature.customary or 0) - 1
        if 0 <= code < len(size) and size[code] >= _FEWEST_OF_A_KIND:
            yield parted(feature, code)
    ranges = [pair for pair in zip(features, smaller, strict=True) if pair[0].kind == "range"]
    for step in range(len(ranges)):
        feature, size = ranges[(turn + step) % len(ranges)]
        if size.max() >= fewest:
            yield parted(feature, int(size.argmax()))
