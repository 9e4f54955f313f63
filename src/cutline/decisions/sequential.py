"""Testing a condition in every period, on windows of the latest ones, with one α for a whole horizon."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.inference.distributions import special


def windows_for(horizon: int) -> list[int]:
    """Short ones catch a large change at once, and long ones a small change in the end."""
    return [3**power for power in range(10) if 3**power <= horizon]


def sliding_level(alpha: float, horizon: int, windows: Sequence[int]) -> float:
    """The level of each test, where every window is tested in every period.

    A false alarm needs some window to cross its limit, having been inside it a period before. The chances of that
    add up to Hunter and Worsley's bound. Two windows in a row share all but one period, so crossings are rare.
    """
    slopes = 1 / np.sqrt(2 * np.array(windows) - 1)
    low, high = 0.0, 40.0
    for _ in range(50):
        z = (low + high) / 2
        chance = len(windows) * special().ndtr(-z) + (horizon - 1) * 2 * special().owens_t(z, slopes).sum()
        low, high = (z, high) if chance > alpha else (low, z)
    return float(special().ndtr(-high))


def block_level(alpha: float, horizon: int, windows: Sequence[int]) -> float:
    """The level of each test, where windows of one length do not overlap."""
    return alpha / sum(math.ceil(horizon / window) for window in windows)


def trailing(terms: Array, window: int) -> Array:
    """The sums over the `window` periods up to each. Periods are on the first axis."""
    if window == 1:
        return terms
    # By thirds, as the difference of two running totals would lose small terms behind large ones.
    step = window // 3
    part = trailing(terms, step)
    sums = part.copy()
    for shift in (step, 2 * step):
        sums[shift:] += part[: max(len(part) - shift, 0)]
    return sums


class Episode(NamedTuple):
    """A stretch of periods in which a condition is shown to be broken. All are places among the periods."""

    # When it was first shown, on which window, and when last.
    raised: int
    window: int
    last: int
    # The stretch that stands out most.
    since: int
    until: int


def episodes(broken: Mapping[int, Array], shortfall: Array, sizes: Array) -> list[Episode]:
    """From where each window refutes the condition, and by how much each period of so many cases falls short."""
    shown = np.flatnonzero(np.logical_or.reduce(list(broken.values())))
    if not len(shown):
        return []
    sizes = np.where(np.isnan(shortfall), 0, sizes)
    excess, cases = (np.append(0, own.cumsum()) for own in (sizes * np.nan_to_num(shortfall).clip(-1e99, 1e99), sizes))

    def standing(starts: Array | int, ends: Array | int) -> Array:
        return ratio(excess[ends + 1] - excess[starts], np.sqrt(cases[ends + 1] - cases[starts]), -np.inf)

    def best_start(latest: int, end: int) -> int:
        # Of starts that tie, the earlier ones are periods without a case.
        return latest - int(standing(np.arange(latest, -1, -1), end).argmax())

    def episode(raised: int, last: int) -> Episode:
        until = raised + int(standing(best_start(raised, raised), np.arange(raised, last + 1)).argmax())
        window = min(own for own, where in broken.items() if where[raised])
        return Episode(raised, window, last, best_start(raised, until), until)

    found: list[Episode] = []
    for run in np.split(shown, np.flatnonzero(np.diff(shown) > 1) + 1):
        raised, last = int(run[0]), int(run[-1])
        if found and episode(raised, last).since <= found[-1].last:
            raised = found.pop().raised
        found.append(episode(raised, last))
    return found
