"""A model's worst mistakes."""

from cutline import __version__
from cutline.analysis.mistakes import COST, KIND, ROW, Mistakes
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import spelled
from cutline.basics.wording import amount, counted, printable
from cutline.render.blocks import More, Page, Table, Text
from cutline.render.summary import Facts, Report, Section, Summary
from cutline.summaries.phrases import dropped_clause, sentences

_MOST_ROWS, _WIDTH, _LONGEST_CELL = 50, 80, 24


class MistakesSummary(Summary):
    def __init__(self, mistakes: Mistakes) -> None:
        self.mistakes, self._model = mistakes, mistakes.model
        _, self._false_alarms, self._misses, _ = self._model.cells

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self._model.metadata.findings

    @property
    def lead(self) -> str:
        wrong, shown = self._false_alarms + self._misses, len(self.mistakes.rows)
        rows = f"{counted(self._model.rows, 'row')}{dropped_clause(self._model.metadata.dropped)}"
        if not wrong:
            return f"No mistakes in {rows}."
        misses = "1 miss" if self._misses == 1 else f"{amount(self._misses)} misses"
        which = f"The worst {shown:,} of {wrong:,} mistakes" if shown < wrong else counted(wrong, "mistake")
        return f"{which} ({misses} and {counted(self._false_alarms, 'false alarm')}) in {rows}."

    def details(self, everything: bool) -> Page:
        rows, rule = self.mistakes.rows, self._model.rule
        assert rule is not None
        context = f"Flagged: {rule}{' (threshold assumed)' if rule.origin == 'assumed' else ''}."
        if rows.is_empty():
            return [Text(context)]
        order = "the surest" if self.mistakes.probabilities else "the furthest from the threshold"
        order = f"First come the dearest, and of those {order}." if COST in rows else f"First come {order}."
        shown = rows if everything else rows.head(_MOST_ROWS)
        columns, room, judged = {}, _WIDTH, self.mistakes.judged
        for column in sorted(shown, key=lambda own: own.name not in judged):
            cells = [printable(column.name, _LONGEST_CELL), *map(_cell, column)]
            room -= max(map(len, cells)) + 2
            if everything or room >= 0 or column.name in judged:
                columns[column.name] = cells
        kept = [column for column in shown if column.name in columns]
        header, *lines = zip(*(columns[column.name] for column in kept), strict=True)
        align = "".join(">" if column.dtype.is_numeric() else "<" for column in kept)
        page: Page = [Text(sentences(context, order, f"`{ROW}` counts from 0.")), Table(header, lines, align)]
        if (len(lines), len(header)) != rows.shape:
            page.append(More(f"{spelled('.table() has', '--output writes')} every row and column.", []))
        return page

    def facts(self) -> Facts:
        model = self._model
        return {
            "rows": int(model.rows),
            "dropped": model.metadata.dropped,
            "threshold": model.threshold,
            "threshold_assumed": model.rule is not None and model.rule.origin == "assumed",
            "misses": self._misses,
            "false_alarms": self._false_alarms,
            "errors": self.mistakes.rows,
        }

    def report(self) -> Report:
        return Report(
            subject="The worst mistakes",
            cases=self._model.rows,
            cards=[],
            controls=None,
            sections=[Section(KIND, "Which rows are they?", "", [], self.details(True))],
            methods=["A miss is a positive that was passed, and a false alarm a negative that was flagged."],
            settings={"Made with": f"cutline {__version__}"},
        )


def _cell(value: object) -> str:
    return "" if value is None else printable(f"{value:.7g}" if isinstance(value, float) else value, _LONGEST_CELL)
