"""Whether a policy still keeps its promise."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from cutline import __version__
from cutline.analysis.monitoring.brief import PSI
from cutline.analysis.monitoring.readings import WITHOUT_LABELS
from cutline.analysis.monitoring.watch import Watch
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import spelled
from cutline.basics.wording import all_quoted, cell, counted, listed, percent, printable, quoted, span
from cutline.metrics.names import find
from cutline.render.blocks import More, Page, Table, Text
from cutline.render.figures import Curves
from cutline.render.summary import Card, Facts, Report, Section, Summary, Verdict
from cutline.summaries.charts.timeline import timeline
from cutline.summaries.phrases import dropped_clause, interval_title, sentences

_LATEST, _MOST_ALARMS = 8, 5
_OPENINGS = {"ok": "OK", "alarm": "Alarm", "unproven": "Unproven"}
_METHODS = (
    "Each limit is tested in every finished period, on the latest 1, 3, 9 and more periods together. An alarm needs "
    "a one-sided bound to lie beyond the limit. All tests of all limits and groups share one chance of a false alarm, "
    "so looking every day adds nothing to it. The start of a change is the one that makes it stand out most.",
    "The population stability index (PSI) compares ten bins of the scores with those of the reference, less what "
    "chance gives for the sizes of both. A shift is an alarm only where there are no labels to judge the conditions "
    "by, and only if it is shown to matter: a PSI beyond its limit, or a quarter more or less in the odds of a flag.",
)


class MonitorSummary(Summary):
    def __init__(self, watch: Watch) -> None:
        self.watch, self.status, self._unit = watch, watch.status, watch.periods.unit

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self.watch.findings

    def _name(self, place: int) -> str:
        return printable(self.watch.periods.names[place])

    @lazy
    def _answer(self) -> str:
        watch, unit = self.watch, self._unit
        if watch.current:
            more = len(watch.current) - 1
            return sentences(f"{watch.current[0].headline}.", f"And {counted(more, 'more alarm')}." if more else "")
        if not watch.periods.finished:
            return f"Cannot tell yet: the first {unit} is not finished."
        if watch.blind:
            why = "there are no labels to judge by" if watch.due else "no labels are due yet"
            where = next(iter(watch.blind.values()))
            among = "" if where == [None] else f" in {all_quoted(where, 3)}"
            return sentences(f"Cannot tell whether {self._asked(list(watch.blind))}{among}: {why}.", self._steady)
        if not watch.judged:
            return self._steady or f"Cannot tell yet: the first {unit}s are the reference for later ones."
        judged = np.flatnonzero(np.all([where[:, 0] for where in watch.judged.values()], axis=0))
        reach = f" up to {watch.periods.spoken(judged[-1])}" if len(judged) else ""
        moved = "The scores have moved, though." if watch.harmless else ""
        return sentences(
            f"Nothing{reach} shows that {listed(list(map(str, watch.judged)), joiner='or')} is broken.", moved
        )

    @staticmethod
    def _asked(conditions: Sequence[object]) -> str:
        return f"{listed(list(map(str, conditions)))} still hold{'s' * (len(conditions) == 1)}"

    @property
    def _steady(self) -> str:
        compared = self.watch.compared and not self.watch.harmless
        return "Neither the scores nor the flag rate are shown to have moved." if compared else ""

    @property
    def lead(self) -> str:
        answer = self.watch.current[0].alarm.message if self.watch.current else self._answer
        return f"{_OPENINGS[self.watch.status]}. {answer}"

    @property
    def verdict(self) -> Verdict:
        first = [own.alarm.message.removeprefix(f"{own.headline}. ") for own in self.watch.current[:1]]
        reasons = [*first, self._context]
        if self.status == "alarm":
            return Verdict("Alarm", "failed", self._answer, reasons)
        if self.status == "unproven":
            return Verdict("Cannot tell", "unproven", self._answer, reasons)
        return Verdict("No alarm", "met", self._answer, reasons)

    @property
    def _context(self) -> str:
        watch, periods, unit = self.watch, self.watch.periods, self._unit
        zone = f" ({printable(periods.zone)})" if periods.zone else ""
        groups = f"{counted(len(watch.groups), 'group')} and " if watch.groups else ""
        rows = f"{counted(watch.rows[:, 0].sum(), 'row')} in {groups}{counted(len(periods), unit)}"
        # The name of a week or a month is not where its rows end.
        end = "" if unit in ("week", "month") else f" to {self._name(-1)}"
        waiting = periods.finished - watch.due
        return sentences(
            f"{rows} from {self._name(0)}{end}{zone}{dropped_clause(watch.metadata.dropped)}.",
            "" if periods.finished == len(periods) else f"The last {unit} is not finished, so it is not tested.",
            f"The labels of {counted(waiting, unit)} are not due yet." if waiting and watch.brief.has_truth else "",
            self._reference,
        )

    @property
    def _reference(self) -> str:
        if not len(first := self.watch.reference):
            return ""
        which = f"the first {self._unit}" if len(first) == 1 else f"the first {counted(len(first), self._unit)}"
        whose = " for some groups" if self.watch.brief.spec.group_evidence else ""
        return f"The policy records no scores{whose}, so the reference is {which}."

    def details(self, everything: bool) -> Page:
        watch = self.watch
        others = [own for own in (watch.raised if everything else watch.current) if own not in watch.current[:1]]
        alarms = [Text(f"Also: {own.alarm}") for own in others]
        page: Page = [*alarms] if everything else [*alarms[:_MOST_ALARMS]]
        if rest := alarms[len(page) :]:
            page.append(More(f"And {len(rest):,} more.", rest))
        shown = self._worth_showing(everything)
        page += [Text(self._context), self._table(shown, watch.current[0].alarm.group if watch.current else None)]
        left_out = f"Shown: {len(shown)} of {counted(len(watch.periods), self._unit)}; "
        left_out += spelled(".table() has all.", "--all and --table have all.")
        risk = (
            f"The chance of a false alarm in any {counted(watch.brief.horizon, self._unit)} is at most "
            f"{percent(watch.brief.scenario.alpha)}."
        )
        return [*page, Text(sentences(left_out if len(shown) < len(watch.periods) else "", risk), "aside")]

    def _worth_showing(self, everything: bool) -> list[int]:
        """The latest periods, the latest with labels, and those in which the first alarm began and was raised."""
        watch, count = self.watch, len(self.watch.periods)
        if everything or count <= _LATEST + 4:
            return list(range(count))
        places = {*range(count - _LATEST, count)}
        for where in watch.judged.values():
            places.update(np.flatnonzero(where[:, 0])[-3:].tolist())
        for raised in watch.current[:1]:
            places.update((max(raised.episode.since - 1, 0), raised.episode.since, raised.episode.raised))
        return sorted(places)

    @lazy
    def _metrics(self) -> list[str]:
        """Those that have some value, with the conditions' first."""
        watch = self.watch
        labelled = [name for name, metric in watch.brief.shown.items() if metric not in WITHOUT_LABELS]
        named = dict.fromkeys([*(own.name for own in watch.brief.conditions), *labelled, *watch.series])
        return [name for name in named if not np.isnan(watch.series[name].value).all()]

    def _table(self, places: Sequence[int], group: str | None = None) -> Table:
        watch = self.watch
        group = group if group in watch.groups else None
        stream = 0 if group is None else 1 + watch.groups.index(group)
        # There is room for one interval, beside a few metrics.
        first = self._metrics[0] if len(self._metrics) < 5 else None
        header = [self._unit, "rows" if group is None else f"rows in {quoted(group, 20)}"]
        for name in self._metrics:
            header += [name, interval_title(watch.brief.scenario.confidence_level)] if name == first else [name]
        rows = []
        for before, place in zip([places[0] - 1, *places], places, strict=False):
            cells = [self._name(place), f"{watch.rows[place, stream]:,.0f}"]
            for name in self._metrics:
                value, low, high, _ = (own[place, stream] for own in watch.series[name])
                cells += [self._marked(name, group, place, value), *([span(low, high)] if name == first else [])]
            rows += [["...", *[""] * (len(cells) - 1)], cells] if place > before + 1 else [cells]
        return Table(header, rows, ">")

    def _marked(self, name: str, group: str | None, place: int, value: float) -> str:
        shown = (own.episode for own in self.watch.raised if own.alarm.metric == name and own.alarm.group == group)
        broken = any(episode.raised <= place <= episode.last for episode in shown)
        if np.isnan(value):
            return cell(value)
        return "! " * broken + (f"{value:.3f}" if name == PSI else cell(value))

    def facts(self) -> Facts:
        watch, brief = self.watch, self.watch.brief
        conditions = [
            {"metric": own.name, "operator": own.operator, "target": own.target, "status": self._status_of(own.name)}
            for own in brief.conditions
        ]
        groups = {name: watch.table(stream) for stream, name in enumerate(watch.groups, 1)}
        return {
            "rows": int(watch.rows[:, 0].sum()),
            "dropped": watch.metadata.dropped,
            "every": None if self._unit == "period" else self._unit,
            "time_zone": watch.periods.zone,
            "horizon": brief.horizon,
            "confidence_level": brief.scenario.confidence_level,
            "conditions": conditions,
            "psi_limit": brief.psi_limit,
            "alarms": [asdict(own.alarm) for own in watch.raised],
            "periods": watch.table(0),
        } | ({"groups": groups} if groups else {})

    def _status_of(self, name: str) -> str:
        if any(own.alarm.metric == name for own in self.watch.current):
            return "alarm"
        return "unproven" if any(own.name == name for own in self.watch.blind) else "ok"

    def figure(self, chart: str, metrics: Sequence[str] = ()) -> Curves:
        watch = self.watch
        if chart != "timeline" or len(metrics) > 1:
            raise InputError("A monitor has one chart, timeline, which draws one metric.")
        if not metrics:
            return timeline(watch, watch.current[0].alarm.metric if watch.current else self._metrics[0])
        wanted = find(metrics[0])
        known = [
            name for name in watch.series if name == metrics[0] or (wanted and watch.brief.shown.get(name) is wanted)
        ]
        if not known:
            raise InputError(
                f"{quoted(metrics[0])} is not watched. The watched metrics are {all_quoted(watch.series)}."
            )
        return timeline(watch, known[0])

    def report(self) -> Report:
        watch, brief = self.watch, self.watch.brief
        asked = {own.name for own in brief.conditions}
        free = [n for n in self._metrics if n == PSI or (brief.shown[n] in WITHOUT_LABELS and n not in asked)]
        labelled = [name for name in self._metrics if name not in free]
        promise = f"The conditions: {listed(list(map(str, brief.conditions)))}." if asked else "It has no conditions."
        parts = [
            ("promise", "Does the policy keep its promise?", promise, labelled),
            ("drift", "Have the cases changed?", "These need no labels, so they show a change first.", free),
        ]
        sections = [
            Section(key, title, lead, [timeline(watch, name) for name in names])
            for key, title, lead, names in parts
            if names
        ]
        if len(watch.current) > 1:
            alarms: Page = [Text(own.alarm.message, "item") for own in watch.current]
            sections.insert(0, Section("alarms", "What is wrong?", "In the order of the alarms.", (), alarms))
        latest_first = self._table(range(len(watch.periods)))
        table = Table(latest_first.header, latest_first.rows[::-1])
        sections.append(Section("periods", f"Every {self._unit}", "The latest first. A ! marks an alarm.", (), [table]))
        settings = {"Goal": brief.spec.provenance.goal} if brief.spec.provenance else {}
        settings |= {
            "Horizon": counted(brief.horizon, self._unit),
            "Confidence": percent(brief.scenario.confidence_level),
        }
        return Report(
            subject="A policy over time",
            cases=watch.rows[:, 0].sum(),
            cards=[self._card(name) for name in self._metrics[:3]],
            controls=None,
            sections=sections,
            methods=_METHODS,
            settings=settings | {"Made with": f"cutline {__version__}"},
        )

    def _card(self, name: str) -> Card:
        value, low, high, size = (own[:, 0] for own in self.watch.series[name])
        seen = np.flatnonzero(~np.isnan(value))
        finished = seen[seen < self.watch.periods.finished]
        if not len(seen):
            return Card(name, [], "Only its groups have a value.")
        # A log may start in the middle of a period.
        first = int(seen[np.argmax(size[seen] >= np.median(size[seen]) / 2)])
        last = int((finished if len(finished) else seen)[-1])
        lines = [(cell(value[place]), f"in {self._unit} {self._name(place)}") for place in dict.fromkeys((last, first))]
        level = interval_title(self.watch.brief.scenario.confidence_level)
        return Card(name, lines, f"The latest has a {level} of {span(low[last], high[last])}.")
