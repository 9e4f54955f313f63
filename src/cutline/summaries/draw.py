"""The rows to label, and how wide the intervals should come out."""

from cutline.analysis.draw import LabelDraw
from cutline.basics.lazy import lazy
from cutline.basics.options import option
from cutline.basics.wording import counted, figure, percent
from cutline.render.blocks import Page, Table, Text
from cutline.render.summary import Facts, Report, Section, Summary
from cutline.summaries.phrases import dropped_clause, interval_title


class DrawSummary(Summary):
    def __init__(self, draw: LabelDraw) -> None:
        self.draw = draw

    @lazy
    def _forecast(self) -> tuple[float, dict[str, list[float]]]:
        flagged, intervals = self.draw.allocation.forecast(self.draw.scenario)
        return flagged, {name: [own.high - own.low for own in both] for name, both in intervals.items()}

    @lazy
    def _provable(self) -> bool | None:
        return self.draw.allocation.likely_proof(self.draw.scenario)

    @property
    def widths(self) -> dict[str, list[float]]:
        """For each metric, by this draw and by a uniform one."""
        return self._forecast[1]

    @property
    def lead(self) -> str:
        draw, allocation = self.draw, self.draw.allocation
        aim = "the whole curve" if allocation.goal is None else f"the goal: {allocation.goal}"
        aim = aim if draw.threshold is None else f"the threshold {draw.threshold}"
        strata = "1 stratum" if len(allocation.rows) == 1 else f"{len(allocation.rows)} strata"
        drawn = f"{counted(allocation.size, 'row')} to label, from {allocation.rows.sum():,} in {strata}"
        return f"{drawn}{dropped_clause(draw.dropped)}. They are picked for {aim}."

    def details(self, everything: bool) -> Page:
        draw, allocation = self.draw, self.draw.allocation
        level = interval_title(draw.scenario.confidence_level)
        where = f"With {percent(self._forecast[0])} of the rows flagged, each {level} should be about this wide:"
        rows = [[name, *map(figure, both)] for name, both in self.widths.items()]
        assumed = "takes the scores as probabilities"
        if not allocation.trusts_scores:
            assumed = f"assumes {percent(allocation.assumed_prevalence)} positives and an AUC of 0.95"
        guess = "" if allocation.prevalence else f" If you know the share of positives, give {option('prevalence')}."
        page: Page = [
            Text(where),
            Table(["", "these rows", "as many at random"], rows),
            Text(f"This forecast {assumed}. If it is wrong, only the widths change.{guess}", "aside"),
        ]
        if self._provable is False:
            page.insert(2, Text("So many labels are unlikely to prove the goal at a useful threshold. Draw more."))
        if everything:
            strata = [[f"{own:,}" for own in row.values()] for row in self._strata]
            page.append(Table(list(self._strata[0]), strata, ">"))
        return page

    @property
    def _strata(self) -> list[dict[str, int]]:
        both = zip(self.draw.allocation.rows.tolist(), self.draw.allocation.labels.tolist(), strict=True)
        return [{"stratum": place, "rows": rows, "drawn": drawn} for place, (rows, drawn) in enumerate(both, 1)]

    def facts(self) -> Facts:
        draw, allocation = self.draw, self.draw.allocation
        return {
            "rows": int(allocation.rows.sum()),
            "size": allocation.size,
            "dropped": draw.dropped,
            "threshold": draw.threshold,
            "confidence_level": draw.scenario.confidence_level,
            "flag_rate": self._forecast[0],
            "widths": {name: {"drawn": own, "uniform": uniform} for name, (own, uniform) in self.widths.items()},
            "likely_proof": self._provable,
            "strata": self._strata,
        }

    def report(self) -> Report:
        section = Section("widths", "What to expect", "", [], self.details(True))
        size = self.draw.allocation.size
        return Report(
            subject="Rows to label", cases=size, cards=[], controls=None, sections=[section], methods=[], settings={}
        )
