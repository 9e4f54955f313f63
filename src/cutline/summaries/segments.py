"""Where a model is worse."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cutline import __version__
from cutline.analysis.segments import Segmentation
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option
from cutline.basics.wording import cell, counted, figure, listed, percent, printable
from cutline.render.blocks import Page, Table, Text
from cutline.render.figures import Intervals
from cutline.render.summary import Card, Facts, Report, Section, Summary, Verdict
from cutline.summaries.charts import intervals
from cutline.summaries.phrases import dropped_clause, interval_title, sentences

_METHODS = (
    "Every feature, and pairs of them, were searched on a random half of the rows for ranges, categories and missing "
    "values under which the model loses more than elsewhere. The few best were then tested on the other half, against "
    "the rest of that half, with an allowance for their number.",
    "Values and intervals come from that held-out half alone, so the search has not inflated them. A segment shows "
    "where the model is worse, and not why.",
)


class SegmentsSummary(Summary):
    def __init__(self, found: Segmentation) -> None:
        self.found, self._metric = found, found.metric.name

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self.found.findings

    @property
    def _answer(self) -> str:
        if not (segments := self.found.segments):
            return "No segment is shown to be worse than the rest."
        worst = segments[0]
        where = f"in {len(segments)} segments, and most of all where" if segments[1:] else "where"
        values = f"{self._metric} is {figure(worst.estimate.value)} there, against {figure(worst.rest)} in the rest"
        return f"The model is worse {where} {worst.rule}: {values}."

    @property
    def _doubt(self) -> str:
        return "" if self.found.segments else "A small or a mild one could still be hidden in this many rows."

    @property
    def lead(self) -> str:
        return sentences(self._answer, self._doubt)

    @property
    def _context(self) -> str:
        found, rule, prevalence = self.found, self.found.rule, self.found.scenario.prevalence
        return sentences(
            f"Flagged: {rule}{' (threshold assumed)' if rule.origin == 'assumed' else ''}." if rule else "",
            f"In all {counted(found.rows, 'row')}{dropped_clause(found.metadata.dropped)}, "
            f"{self._metric} is {figure(found.overall.value)}.",
            f"For a prevalence of {percent(prevalence)}." if prevalence else "",
        )

    def details(self, everything: bool) -> Page:
        found = self.found
        names = listed([printable(name) for name in found.features], len(found.features) if everything else 8)
        searched = f"Searched{', alone and in pairs' if found.features[1:] else ''}: {names}."
        if not found.segments:
            other = f"A weak ranking may not show at one threshold: try {option('metric', 'roc_auc')}."
            hint = [Text(other)] if found.scored and found.metric.kind == "threshold" else []
            return [Text(self._context), *hint, Text(searched, "aside")]
        header = ["rows", self._metric, interval_title(found.scenario.confidence_level), "rest", "segment"]
        rows = [
            [f"{own.rows:,}", cell(own.estimate.value), own.estimate.span, cell(own.rest), own.rule]
            for own in found.segments
        ]
        half = f"half of the {'clusters' if found.clustered else 'rows'}"
        held = f"The search saw {half}. The values are those of the other half, which confirmed each segment."
        return [Text(self._context), Table(header, rows, ">>>><"), Text(sentences(searched, held), "aside")]

    def facts(self) -> Facts:
        found = self.found
        rows = zip(found.table().to_dicts(), found.segments, strict=True)
        return {
            "rows": found.rows,
            "held_out": found.held_out,
            "dropped": found.metadata.dropped,
            "threshold": found.rule and found.rule.threshold,
            "threshold_assumed": found.rule is not None and found.rule.origin == "assumed",
            "prevalence": found.scenario.prevalence,
            "confidence_level": found.scenario.confidence_level,
            "metric": self._metric,
            "overall": found.overall.to_dict(),
            "features": found.features,
            "candidates": found.candidates,
            "segments": [row | {"method": own.estimate.method, "conditions": own.conditions} for row, own in rows],
        }

    def figure(self, chart: str, metrics: Sequence[str] = ()) -> Intervals:
        if chart != "intervals" or metrics:
            raise InputError("Segments have one chart, intervals, which draws the metric that they were found by.")
        found, name = self.found, self._metric
        each = [(own.rule, own.rows, own.estimate) for own in found.segments]
        rows = [(*names, e.value, e.low, e.high) for *names, e in (*each, ("all rows", found.rows, found.overall))]
        table = pl.DataFrame(rows, ["segment", "rows", name, f"{name}_low", f"{name}_high"], orient="row")
        notes = ["Diamonds: confirmed and measured on held-out rows." if each else self._answer]
        drawn = intervals.of_many("Segments", table, {name: found.metric}, found.scenario, notes)
        worse = pl.int_range(pl.len()) < len(each)
        return replace(drawn, table=drawn.table.with_columns(worse=worse, overall=found.overall.value))

    @property
    def verdict(self) -> Verdict:
        badge = counted(len(self.found.segments), "weak segment") if self.found.segments else "None confirmed"
        return Verdict(badge, "plain", self._answer, [sentences(self._doubt, self._context)])

    def _cards(self) -> list[Card]:
        found, level = self.found, interval_title(self.found.scenario.confidence_level)
        return [
            Card(
                title,
                [(figure(own.estimate.value), f"{self._metric} where {own.rule}"), (figure(own.rest), "in the rest")],
                f"It holds {percent(own.rows / found.rows)} of the rows. The {level} is {own.estimate.span}.",
            )
            for title, own in zip(("The worst segment", "The second", "The third"), found.segments, strict=False)
        ]

    def report(self) -> Report:
        found = self.found
        section = Section(
            "segments", "Where is the model worse?", "", [self.figure("intervals")], self.details(True)[1:]
        )
        settings = {"Confidence": percent(found.scenario.confidence_level), "Seed": str(found.scenario.random_state)}
        return Report(
            subject="Where the model is worse",
            cases=found.rows,
            cards=self._cards(),
            controls=None,
            sections=[section],
            methods=_METHODS,
            settings=settings | {"Made with": f"cutline {__version__}"},
        )
