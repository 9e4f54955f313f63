"""From the tests of windows to alarms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cutline.analysis.monitoring.readings import WindowTest
from cutline.basics.arrays import Array
from cutline.basics.wording import counted, figure, printable, quoted
from cutline.decisions.sequential import Episode, episodes
from cutline.inputs.periods import Periods


@dataclass(frozen=True)
class Alarm:
    """`period` is when a limit was first shown to be broken, `since` when that seems to have begun."""

    period: Any
    metric: str
    message: str
    since: Any
    # The latest period in which it was still shown.
    last: Any
    # None for all rows.
    group: str | None
    # The limit, and the metric's value and one-sided bound on the periods that raised the alarm.
    operator: str
    target: float
    value: float
    bound: float

    def __str__(self) -> str:
        return self.message


class Raised(NamedTuple):
    alarm: Alarm
    episode: Episode
    # What is wrong, in a few words.
    headline: str

    def overlaps(self, other: "Raised") -> bool:
        """Whether both tell of the same change."""
        mine, theirs = ((own.alarm.metric, own.alarm.operator, own.alarm.group) for own in (self, other))
        return mine == theirs and self.episode.since <= other.episode.last and other.episode.since <= self.episode.last


@dataclass(frozen=True)
class Tripwire:
    """A limit on one metric, with its tests. Arrays have the periods first, and then a column for each of `groups`."""

    metric: str
    # +1 for at least, -1 for at most.
    sign: int
    targets: Array
    groups: Sequence[str | None]
    tests: Mapping[int, WindowTest]
    # Of each period alone. The size is 0 where it is not tested.
    values: Array
    sizes: Array
    # What it means when the limit is broken, such as "The scores have moved".
    meaning: str
    # What the values were in the reference, if the limit follows from that.
    usual: Array | None = None

    def raised(self, periods: Periods) -> Iterator[Raised]:
        broken = {window: ~np.isnan(test.bound) for window, test in self.tests.items()}
        for column in np.flatnonzero(np.any(list(broken.values()), axis=(0, 1))).tolist():
            shortfall = self.sign * (self.targets[column] - self.values[:, column])
            own = {window: where[:, column] for window, where in broken.items()}
            for episode in episodes(own, shortfall, self.sizes[:, column]):
                yield self._alarm(episode, column, periods)

    def _alarm(self, episode: Episode, column: int, periods: Periods) -> Raised:
        names, group, target = periods.names, self.groups[column], float(self.targets[column])
        value, bound = (float(own[episode.raised, column]) for own in self.tests[episode.window])
        where = "" if group is None else f" in {quoted(group)}"
        headline = f"{self.meaning}{where} since {printable(names[episode.since])}"
        span = min(episode.window, episode.raised + 1)
        several = f"the {counted(span, periods.unit)} from {printable(names[episode.raised + 1 - span])}"
        seen = f"In {periods.spoken(episode.raised) if span == 1 else several}"
        proven = f"{'at most' if self.sign > 0 else 'at least'} {figure(bound)}"
        usual = "" if self.usual is None else f", against {figure(self.usual[column])} in the reference"
        message = f"{headline}. {seen}, {self.metric} was {figure(value)} ({proven}){usual}."
        message += self._recovery(episode, column, periods)
        raised, since, last = (names[place] for place in (episode.raised, episode.since, episode.last))
        operator = ">=" if self.sign > 0 else "<="
        alarm = Alarm(raised, self.metric, message, since, last, group, operator, target, value, bound)
        return Raised(alarm, episode, headline)

    def _recovery(self, episode: Episode, column: int, periods: Periods) -> str:
        values, sizes = (own[episode.until + 1 :, column] for own in (self.values, self.sizes))
        seen = (sizes > 0) & np.isfinite(values)
        if seen.sum() < 3:
            return ""
        mean = float(np.average(values[seen], weights=sizes[seen]))
        if self.sign * (mean - self.targets[column]) < 0:
            return ""
        return f" After {periods.spoken(episode.until)} it has averaged {figure(mean)}."
