"""The files that a command writes. Their names are checked before any row is read."""

import os
import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from cutline.basics.errors import InputError
from cutline.basics.progress import announce
from cutline.basics.saving import check_output, save
from cutline.basics.wording import quoted
from cutline.views.blocks import Page, Text
from cutline.views.tables import check_table_name, table_file


class Outputs:
    """Charts and the report are imported only by a command that asks for them."""

    def __init__(self, options: Namespace, inputs: list[Path]) -> None:
        self._options, self._inputs = options, inputs
        self._report = options.output if options.command == "report" else None
        self._plots = []
        if options.table is not None:
            check_table_name(options.table)
        if getattr(options, "plot", None):
            from cutline.views.charts.files import parse_plots

            self._plots = parse_plots(options.plot)
        if self._report is not None:
            from cutline.views.report.page import check_report_name

            check_report_name(self._report)
        self._paths = [path for path in (options.table, self._report, *(plot.path for plot in self._plots)) if path]
        targets = [os.path.realpath(check_output(path, inputs)) for path in self._paths]
        for place, path in enumerate(self._paths):
            if targets[place] in targets[:place]:
                raise InputError(f"Each output needs its own file, but {quoted(path, 200)} is named twice.")

    def write(self, result: Any, reported: Any) -> Page:
        """All are made before any is saved, so a chart that is refused leaves nothing behind. Gives what to print."""
        options, said = self._options, []
        made = {options.table: table_file(result.table(), options.table)} if options.table else {}
        if self._plots:
            from cutline.views.charts.files import chart_file
            from cutline.views.charts.subject import Subject

            announce("Drawing the charts")
            subject = Subject(result)
            made |= {plot.path: chart_file(subject, plot) for plot in self._plots}
        if self._report is not None:
            from cutline.views.report.content import content_of
            from cutline.views.report.page import report_file

            announce("Writing the report")
            content = content_of(reported)
            made[self._report] = report_file(content, options.title, self._command())
            said = [Text(content.verdict.headline, "lead"), Text(f"Wrote {self._report}.")]
        for path, file in made.items():
            save(path, file, [*self._inputs, *result._about.paths])
        return [*said]

    def _command(self) -> list[str]:
        """As it was typed, without the names of folders and servers."""
        options = self._options
        paths = sorted(filter(None, [*options.files, options.prevalence_from, *self._paths]), key=len, reverse=True)
        hidden = {path: "FOLDER" if os.path.isdir(path) else Path(path).name for path in paths}
        hidden |= {options.master: "MASTER"} if options.master else {}

        def shown(word: str) -> str:
            path = next((path for path in hidden if word == path or word.endswith(f"={path}")), None)
            return word if path is None else word.removesuffix(path) + hidden[path]

        return ["cutline", *(shlex.quote(shown(word)) for word in options.typed)]
