"""One classifier in each of several groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from cutline.analysis.binary import ScoredModel
from cutline.analysis.groups import Groups
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.wording import cell, counted, figure, listed, printable, quoted, span, told_apart
from cutline.metrics.record import Metric
from cutline.render.blocks import More, Page, Table, Text
from cutline.render.figures import COLOURS, Intervals, Matrix
from cutline.render.summary import Facts, Report, Section, Verdict
from cutline.summaries import phrases
from cutline.summaries.base import ChartedSummary, ModelSummary
from cutline.summaries.charts import intervals
from cutline.summaries.charts.subject import Subject
from cutline.summaries.dispatch import summary_of

_MOST_GROUPS, _MOST_IN_FULL, _MOST_IN_A_REPORT = 12, 4, 300
_MOST_WITH_INTERVALS = 2


class GroupsSummary(ChartedSummary):
    def __init__(self, groups: Groups) -> None:
        self.groups = groups

    @lazy
    def _overall(self) -> ModelSummary:
        return summary_of(self.groups.choice or self.groups.overall)

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return tuple(self.groups.findings())

    @lazy
    def _worse(self) -> set[tuple[str, str]]:
        return set(self.groups.worse.select("group", "metric").rows())

    @property
    def lead(self) -> str:
        groups = self.groups
        of_all = counted(len(groups.members), "group") + ("" if groups.by == "group" else f" by {printable(groups.by)}")
        if len(groups.members) == 1:
            return f"Cannot tell whether a group is worse than the rest: there is only {of_all}."
        directed = [metric.name for metric in groups.watched if metric.better]
        if not directed:
            names = listed([metric.name for metric in groups.watched], joiner="or")
            return f"Of {of_all}, none is judged, as {names} is neither better nor worse when it is higher."
        worse, small = groups.worse["group"].unique(maintain_order=True).to_list(), groups.unjudged
        too_small = (
            f"{phrases.names_of(small)} {'is' if len(small) == 1 else 'are'} too small to judge." if small else ""
        )
        if worse:
            are = "is" if len(worse) == 1 else "are"
            found = f"Of {of_all}, {phrases.names_of(worse)} {are} worse than the rest beyond chance"
            which = f", in {listed(groups.worse['metric'].unique(maintain_order=True).to_list())}"
            return phrases.sentences(f"{found}{which if groups.first.picked else ''}.", too_small)
        judged = groups.standings.filter(~pl.col("group").is_in(small), pl.col("at_least").is_not_nan())
        if judged.is_empty():
            return f"Cannot tell whether any of {of_all} is worse than the rest: each has too few rows of a class."
        group, metric, low = judged.sort("at_least", "group").select("group", "metric", "at_least").row(0)
        room = f"the data leave room for a gap of {figure(max(-low, 0))} in {metric}, in {quoted(group)}"
        return phrases.sentences(f"Of {of_all}, none is shown to be worse than the rest; {room}.", too_small)

    @property
    def context(self) -> str:
        return self._overall.context

    def details(self, everything: bool) -> Page:
        groups, first = self.groups, self.groups.first
        ranking_only = isinstance(first, ScoredModel) and first.rule is None
        pointer = f"Only the ranking is judged: give {option('threshold')} for more." if ranking_only else ""
        metrics = first.named((), groups.metrics if everything else first.group_metrics)
        at_threshold = not first.picked or any(metric.kind == "threshold" for metric in first.picked)
        page: Page = [Text(phrases.sentences(self.context, pointer) if at_threshold else self._overall.rows_line)]
        in_full = everything or len(groups.members) <= _MOST_IN_FULL
        page += [self._in_full(metrics)] if in_full else self._side_by_side(metrics)
        if len(groups.members) > 2:
            rows = [[name, *map(cell, rest)] for name, *rest in groups.spread(metrics).drop("groups").rows()]
            page.append(Table(["across groups", "pooled", "mean", "sd", "min", "max"], rows))
        return page

    def _marked(self, group: str, metric: str, value: float) -> str:
        return f"! {cell(value)}" if (group, metric) in self._worse else cell(value)

    def _worst(self, table: pl.DataFrame, most: int) -> tuple[pl.DataFrame, str]:
        """Its rows, worst first if any is worse or they are too many, and what is left out."""
        if len(table) > most or self._worse:
            table = table.sort(pl.col("group").cast(pl.Enum(self.groups.worst_first)))
        if len(table) <= most:
            return table, ""
        hidden = len({group for group, _ in self._worse}) - most
        more = f"; {hidden:,} more are also worse than the rest" if hidden > 0 else ""
        return table.head(most), f"Shown: the worst {most} of {len(table):,} groups{more}."

    def _side_by_side(self, metrics: Mapping[str, Metric]) -> Page:
        table, left_out = self._worst(self.groups.table(metrics), _MOST_GROUPS)
        columns = [[self.groups.by, *table["group"]], ["rows", *(f"{rows:,}" for rows in table["rows"])]]
        level = phrases.interval_title(self.groups.scenario.confidence_level)
        for name in metrics:
            columns.append(
                [
                    name,
                    *(self._marked(group, name, own) for group, own in zip(table["group"], table[name], strict=True)),
                ]
            )
            if len(metrics) <= _MOST_WITH_INTERVALS:
                columns.append([level, *map(span, table[f"{name}_low"], table[f"{name}_high"])])
        header, *rows = map(list, zip(*columns, strict=True))
        rest = spelled(".table() and .gaps() have", "--all, --table and --json have")
        note = phrases.sentences(left_out, f"{rest} every interval and gap.")
        return [Table(header, rows), Text(note, "aside")]

    def _in_full(self, metrics: Mapping[str, Metric]) -> Table:
        groups, rows = self.groups, []
        for name, metric in metrics.items():
            table = groups.table({name: metric}).drop("positives", strict=False)
            table = table.with_columns(groups.gaps({name: metric})["gap"])
            for place, (group, count, value, low, high, gap) in enumerate(table.rows()):
                numbers = [f"{count:,}", self._marked(group, name, value), span(low, high), cell(gap)]
                rows.append(["" if place else name, group, *numbers])
        level = phrases.interval_title(groups.scenario.confidence_level)
        return Table(["", groups.by, "rows", "value", level, "vs rest"], rows, "<<")

    def facts(self) -> Facts:
        groups = self.groups
        return summary_of(groups.overall).facts() | {
            "by": groups.by,
            "groups": {name: summary_of(groups.members[group]) for name, group in groups.names.items()},
            "gaps": groups.watched_gaps,
            "spread": groups.spread(groups.first.named((), groups.metrics)),
            "too_small": groups.unjudged,
        }

    def subject(self, chart: str) -> Subject:
        if chart == "scores":
            return (summary_of(self.groups.ranked) if self.groups.own_rules else self._overall).subject(chart)
        members = [(name, self.groups.members[group]) for name, group in self.groups.names.items()]
        if len(members) > len(COLOURS):
            members.sort(key=lambda member: -member[1].rows)
        return Subject.of_many("group", dict(members))

    def confusion(self, rates: bool) -> Matrix:
        return self._overall.confusion(rates)

    def intervals(self, metrics: Sequence[str] = ()) -> Intervals:
        groups = self.groups
        named = groups.first.named(metrics, groups.first.watched_metrics)
        table, left_out = self._worst(groups.table(named), intervals.MOST_ROWS)
        # Only the watched gaps are tested, with one allowance for them all.
        worse = [(group, metric.name) in self._worse for metric in named.values() for group in table["group"]]
        where = "each group's own threshold" if groups.own_rules else f"the threshold {groups.first.threshold}"
        notes = ["" if groups.first.rule is None else f"At {where}.", left_out]
        notes += ["Dashed: all groups together.", "Diamonds: worse than the rest beyond chance." if any(worse) else ""]
        figure = intervals.of_many(f"Groups by {printable(groups.by)}", table, named, groups.scenario, notes)
        overall = {name: groups.pooled(metric) for name, metric in named.items()}
        pooled = pl.col("panel").replace_strict(overall, return_dtype=pl.Float64)
        return replace(figure, table=figure.table.with_columns(worse=pl.Series(worse), overall=pooled))

    @property
    def caption(self) -> str:
        return self._overall.caption

    @property
    def verdict(self) -> Verdict:
        overall = self._overall.verdict
        worse = phrases.names_of(self.groups.worse["group"].unique(maintain_order=True), 3) if self._worse else ""
        headline = phrases.sentences(overall.headline, worse and f"The model does worse in {worse}.")
        return replace(overall, headline=headline, reasons=[*overall.reasons, self.lead])

    def _gaps(self) -> Page:
        """Each group's widest gap to all other rows, or the widest that is beyond chance."""
        groups = self.groups
        gaps = groups.standings.drop_nans("gap").sort(["worse", "ahead"], descending=[True, False], nulls_last=True)
        widest = {row["group"]: row for row in reversed(gaps.to_dicts())}
        ordered, small = [widest[name] for name in groups.worst_first if name in widest], set(groups.unjudged)
        rows = [
            [
                name,
                f"{groups.members[groups.names[own['group']]].rows:,.0f}",
                own["metric"],
                *(cell(own[column]) for column in ("value", "rest", "gap")),
                span(own["low"], own["high"]),
                "worse" if own["worse"] else "too small to judge" if own["group"] in small else "not shown to be worse",
            ]
            for name, own in zip(told_apart(own["group"] for own in ordered), ordered, strict=True)
        ]
        level = phrases.interval_title(groups.scenario.confidence_level)
        header = [groups.by, "cases", "widest gap in", "value", "the rest", "gap", level, "verdict"]
        first, rest = (
            Table(header, own, "<><>>>><") for own in (rows[:_MOST_GROUPS], rows[_MOST_GROUPS:_MOST_IN_A_REPORT])
        )
        shown = f", of which these are the next {len(rest.rows):,}" if len(rows) > _MOST_IN_A_REPORT else ""
        more = More(f"And {counted(len(rows) - _MOST_GROUPS, 'more group')}{shown}.", [rest])
        note = Text(
            "Each interval is for its gap alone. The verdict allows for the number of groups and metrics, so an "
            "interval can exclude 0 in a group that is not shown to be worse.",
            "aside",
        )
        return [first, note, more] if rest.rows else [first, note] if rows else []

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        report, figure = self._overall.report(asked), self.intervals()
        section = Section("groups", "Does it work as well in every group?", self.lead, [figure], self._gaps())
        settings = {"Groups by": self.groups.by, **report.settings}
        return replace(report, sections=[section, *report.sections], settings=settings)
