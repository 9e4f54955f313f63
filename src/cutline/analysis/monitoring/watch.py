"""A policy's conditions in every period of a log. Alarms, findings and the status are settled here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import add
from typing import Literal, Self

import numpy as np
import polars as pl

from cutline.analysis import frames
from cutline.analysis.groups import group_names
from cutline.analysis.monitoring.alarms import Raised, Tripwire
from cutline.analysis.monitoring.brief import PSI, Brief
from cutline.analysis.monitoring.drift import RATES, Drift
from cutline.analysis.monitoring.labelling import LabelCoverage
from cutline.analysis.monitoring.readings import WITHOUT_LABELS, Gauge, Readings, WindowTest, with_whole
from cutline.analysis.monitoring.tally import UNLABELLED, Actions, Tally
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.wording import all_quoted, counted, listed, printable
from cutline.decisions.goals import Condition, parse_goal
from cutline.decisions.sequential import windows_for
from cutline.engines.log import Entries, Log
from cutline.inference.distributions import HIGH, LOW
from cutline.inputs.metadata import Metadata
from cutline.inputs.periods import Periods
from cutline.metrics.threshold import expected_cost
from cutline.policies.deciding import Decider

WatchStatus = Literal["ok", "alarm", "unproven"]
# The share of α that goes to the scores and the actions' rates, where there are conditions to judge.
_FOR_DRIFT = 0.1
# After an unheard-of gap, fewer rows than this share of a period's are taken for mistakes.
_STRAY_SHARE = 0.05


@dataclass(frozen=True)
class Watch:
    """Arrays have an axis of periods, and one of streams: all rows, and then each of `groups`."""

    brief: Brief
    periods: Periods
    groups: Sequence[str]
    metadata: Metadata
    rows: Array
    labelled: Array
    series: Mapping[str, Readings]
    # For each condition, where it was tested.
    judged: Mapping[Condition, Array]
    # How many periods should have their labels by now.
    due: int
    # In the order in which they were raised.
    raised: Sequence[Raised]
    # Shifts in periods whose labels were there to judge the conditions. They are no alarms.
    harmless: Sequence[Raised]
    # The periods that serve as the reference, for want of one in the policy.
    reference: Array
    # The reference's rate of each action, if all rows have one rule.
    usual: Mapping[str, float]
    of_labels: Sequence[Finding]

    @classmethod
    def of(cls, log: Log, brief: Brief) -> Self:
        actions, shape, alpha = Actions.on(log, Decider(brief.spec)), log.shape, brief.scenario.alpha

        def count(entries: Entries) -> Tally:
            return Tally.of(entries.rows, actions.of(entries), entries.unlabelled, shape)

        tally = log.fold(count, add)
        _refuse_stray_dates(log.periods, tally["cases"].sum(axis=(1, 2, 3)))
        coverage = LabelCoverage.of(log, actions, tally, brief.delay)
        gauge = Gauge(log, actions, tally, coverage, brief.scenario, brief.designed)
        plain = Drift.of(log, actions, tally)
        drift = plain.clustered(log, actions) if brief.clustered else plain
        groups = list(group_names(log.groups)) if log.grouped else []
        series = {name: gauge.series(metric) for name, metric in brief.shown.items()}
        rules = actions.rules if log.grouped else None
        psi, cautious = plain.series(alpha, rules), drift.series(alpha, rules)
        series[PSI] = psi._replace(low=np.fmin(psi.low, cautious.low), high=np.fmax(psi.high, cautious.high))
        cases = with_whole(tally["cases"].sum(axis=2), log.grouped)
        rows, place = cases.sum(axis=-1), np.arange(len(cases))[:, None]

        judged = {own: (series[own.name].size > 0) & (place < gauge.tested(own.metric)) for own in brief.conditions}
        testable = [own for own in brief.conditions if brief.has_truth or own.metric in WITHOUT_LABELS]
        for_drift = alpha * (_FOR_DRIFT if testable else 1)
        # With one group, all rows are that group.
        each = (alpha - for_drift) / max(len(testable), 1) / (len(groups) + (len(groups) != 1))
        wires = [
            _of_condition(own, gauge.tests(own, each, brief.horizon), series[own.name], judged[own], groups)
            for own in testable
        ]

        # Where labels can say whether the conditions hold, a shift is no alarm unless it has a limit of its own.
        ready = drift.only((place < log.periods.finished) & ~drift.is_reference)
        answered = _answered(gauge, brief)
        unseen, seen = ready.only(~answered), ready.only(answered)
        wires += _of_drift(ready, unseen, ready if brief.limits_psi else unseen, brief, for_drift)
        quiet = _of_drift(ready, seen, None if brief.limits_psi else seen, brief, for_drift)
        raised, harmless = ([own for wire in some for own in wire.raised(log.periods)] for some in (wires, quiet))
        one_rule = not brief.spec.groups
        return cls(
            brief=brief,
            periods=log.periods,
            groups=groups,
            metadata=log.metadata,
            rows=rows,
            labelled=rows - cases[..., UNLABELLED],
            series=series,
            judged={own: where & ~np.isnan(series[own.name].value) for own, where in judged.items()},
            due=coverage.due,
            raised=sorted(raised, key=lambda own: own.episode.raised),
            harmless=[own for own in harmless if not any(map(own.overlaps, raised))],
            reference=np.flatnonzero(drift.is_reference.any(axis=1)),
            usual={name: float(drift.usual_acts[0, action]) for name, action in RATES.items() if one_rule},
            of_labels=coverage.findings,
        )

    @lazy
    def current(self) -> list[Raised]:
        """The alarms that were still shown within the horizon."""
        return list(filter(self._is_current, self.raised))

    def _is_current(self, raised: Raised) -> bool:
        return raised.episode.last >= self.periods.finished - self.brief.horizon

    @lazy
    def blind(self) -> dict[Condition, list[str | None]]:
        """For each condition that could not be judged of late: where, with None for all rows."""
        found: dict[Condition, list[str | None]] = {}
        for condition, judged in self.judged.items():
            end = self.periods.finished if condition.metric in WITHOUT_LABELS else self.due
            lately = np.flatnonzero(self.rows[:end, 0])[-max(self.brief.horizon // 4, 1) :]
            seen, present = judged[lately].any(axis=0), self.rows[lately].any(axis=0)
            if not judged[lately, 0].any():
                found[condition] = [None]
            elif (lacking := present & ~seen).any():
                found[condition] = [self.groups[stream - 1] for stream in np.flatnonzero(lacking).tolist()]
        return found

    @property
    def compared(self) -> int:
        """How many finished periods have rows, beside those that are the reference."""
        return len(np.setdiff1d(np.flatnonzero(self.rows[: self.periods.finished, 0]), self.reference))

    @property
    def status(self) -> WatchStatus:
        if self.current:
            return "alarm"
        return "unproven" if self.blind or not (self.judged or self.compared) else "ok"

    def table(self, stream: int) -> pl.DataFrame:
        alarmed = np.zeros(len(self.periods), bool)
        for alarm, episode, _ in self.raised:
            alarmed[episode.raised : episode.last + 1] |= not stream or alarm.group == self.groups[stream - 1]
        columns: dict[str, object] = {"period": pl.Series(self.periods.names, strict=False)}
        columns |= {
            "rows": self.rows[:, stream].astype(np.int64),
            "labelled": self.labelled[:, stream].astype(np.int64),
        }
        for name in dict.fromkeys(["flag_rate", PSI, *self.series]):
            value, low, high, _ = (own[:, stream] for own in self.series[name])
            columns |= {name: value, f"{name}_low": low, f"{name}_high": high}
        columns |= {"finished": np.arange(len(alarmed)) < self.periods.finished, "alarm": alarmed}
        return frames.of_columns(columns).fill_nan(None)

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return (*self._of_conditions(), *self.of_labels, *self._of_periods(), *self.metadata.findings)

    def _of_conditions(self) -> Iterator[Finding]:
        if not self.labelled.any():
            give = "" if self.brief.has_truth else f" Give {spelled('the truth', '--truth')} once there is one."
            message = (
                "Without labels, only the scores and the actions are watched. A model can go wrong unseen in both."
            )
            yield Finding("no-labels", message + give)
        for condition, where in self.blind.items() if self.labelled.any() and self.due else ():
            among = "" if where == [None] else f" in {all_quoted(where, 5)}"
            needs = {"flagged": "flagged rows", "passed": "passed rows"}.get(condition.metric.among or "")
            needs = needs or "rows of every action, drawn at random, and of the classes that it is about"
            yield Finding(
                "no-labels", f"Of late, {condition} cannot be judged{among}. It needs labels for some {needs}."
            )
        made = self.brief.spec.provenance
        if (
            made
            and parse_goal(made.goal).objective is expected_cost
            and not any(own.metric.priced for own in self.judged)
        ):
            limit = option("require", "expected_cost <= 2")
            yield Finding("cost-not-watched", f"A rising cost raises no alarm until it has a limit, such as {limit}.")
        for shift in self.harmless:
            yield Finding("scores-moved", f"{shift.alarm} That is no alarm, as the labels judge the conditions there.")
        if past := [own for own in self.raised if not self._is_current(own)]:
            message = f"{counted(len(past), 'alarm')} ended over {counted(self.brief.horizon, self.periods.unit)} ago"
            yield Finding("past-alarms", f"{message}, and no longer set the status. The last: {past[-1].alarm}")

    def _of_periods(self) -> Iterator[Finding]:
        periods, unit = self.periods, self.periods.unit
        if len(empty := np.flatnonzero(self.rows[:, 0] == 0)):
            names = listed([printable(periods.names[place]) for place in empty], 4)
            yield Finding("empty-periods", f"There are no rows in {counted(len(empty), unit)}: {names}.")
        if len(periods) > 2 and self.rows[:, 0].sum() < 2 * len(periods) and unit == "period":
            message = (
                f"Nearly every row has a time, and so a period, of its own. Gather them with {option('every', 'week')}."
            )
            yield Finding("single-rows", message)


def _refuse_stray_dates(periods: Periods, rows: Array) -> None:
    """The last date counts as now. A mistyped one would make alarms old, and labels due."""
    if periods.ages is None:
        return
    held = np.flatnonzero(rows)
    gaps, later = -np.diff(np.take(periods.ages, held)), rows[held][::-1].cumsum()[::-1]
    for place in np.flatnonzero(gaps[1:] > 3 * np.maximum.accumulate(gaps)[:-1]) + 2:
        if later[place] < _STRAY_SHARE * np.median(rows[held[:place]]):
            raise InputError(
                f"The log stops with {periods.spoken(held[place - 1])}, but for {counted(later[place], 'row')} in "
                f"{periods.spoken(held[place])} or later. Is that date a mistake? Correct it, or leave it out."
            )


def _of_condition(
    condition: Condition, tests: Mapping[int, WindowTest], series: Readings, judged: Array, groups: Sequence[str]
) -> Tripwire:
    streams: list[str | None] = [None, *groups]
    if len(groups) == 1:
        tests = {window: test._replace(bound=test.bound * [np.nan, 1]) for window, test in tests.items()}
    targets, meaning = np.full(len(streams), condition.target), f"{condition} is broken"
    return Tripwire(
        condition.name, condition.sign, targets, streams, tests, series.value, series.size * judged, meaning
    )


def _answered(gauge: Gauge, brief: Brief) -> Array:
    """By period and rule: whether there are conditions that need labels, and the labels to judge them all."""
    needing = [own.metric for own in brief.conditions if own.metric not in WITHOUT_LABELS]
    usable = (gauge.tally["cases"].sum(axis=(2, 3)) > 0) & bool(needing)
    for metric in needing:
        usable &= gauge.usable(metric)
    usable[gauge.coverage.due :] = False
    return gauge.actions.by_rule(usable) > 0


def _of_drift(ready: Drift, drift: Drift, for_psi: Drift | None, brief: Brief, alpha: float) -> Iterator[Tripwire]:
    """Only some periods are tested, but a shift may have begun in any that is `ready`.

    A rate that has a condition of its own is left to that.
    """
    spec, horizon = brief.spec, brief.horizon
    rules: list[str | None] = [*group_names(spec.groups), "(other groups)"] if spec.groups else [None]
    stated = {own.metric.name for own in brief.conditions}
    rates = {name: action for name, action in RATES.items() if name in brief.shown and name not in stated}
    # A cluster that comes back in the next period brings nothing new.
    windows = [1] if brief.clustered else windows_for(horizon)
    each = alpha / (1 + len(rates)) / len(spec.rules)
    for name, action in rates.items():
        for side, went in ((HIGH, "risen"), (LOW, "fallen")):
            limits, tests = drift.rate_tests(action, side, each / 2, horizon, windows)
            meaning, usual = f"The {name.replace('_', ' ')} has {went}", drift.usual_acts[:, action]
            yield Tripwire(name, -side, limits, rules, tests, ready.rate(action), ready.weight, meaning, usual)
    if for_psi is not None:
        tests, shift = for_psi.psi_tests(brief.psi_limit, each, horizon, windows), ready.shift()
        limits = np.full(len(spec.rules), brief.psi_limit)
        yield Tripwire(PSI, -1, limits, rules, tests, shift.value, shift.size, "The scores have moved")
