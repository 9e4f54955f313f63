"""The files that a result is written to."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.progress import announce
from cutline.basics.saving import check_output, save
from cutline.basics.threads import check_not_forked
from cutline.basics.wording import listed, quoted
from cutline.policies.deciding import Decider
from cutline.policies.document import as_file
from cutline.render.summary import Summary
from cutline.render.tables import csv_file, markdown_file
from cutline.summaries.charts.catalogue import chart_request
from cutline.summaries.fractions import name_of_intervals, tests_of, with_fractions

Name = str | os.PathLike[str]


class Writable(Protocol):
    @property
    def overview(self) -> Summary: ...
    @property
    def paths(self) -> tuple[Path, ...]: ...
    def table(self) -> pl.DataFrame: ...
    def as_reported(self) -> "Writable": ...


@runtime_checkable
class Choosing(Protocol):
    @property
    def policy(self) -> Decider | None: ...


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """A `table`, `charts` as pairs of a name and a file, a `report`, and a choice's `policy` if it has one.

    A chart's settings follow its name, as in "roc:hull", "net_benefit:5%,40%" or "intervals:recall,precision".
    No file may replace one of the `inputs`. The names are checked at once, before any row is read.
    The report shows the `command` at its foot.

    >>> import cutline as cl
    >>> cl.Outputs(table="metrics.txt")
    Traceback (most recent call last):
    cutline.basics.errors.InputError: A table is written as .csv or .md, but the file is named 'metrics.txt'.
    """

    table: Name | None = None
    charts: Sequence[tuple[str, Name]] = ()
    report: Name | None = None
    policy: Name | None = None
    title: str | None = None
    command: Sequence[str] = ()
    inputs: Sequence[Path] = ()

    def __post_init__(self) -> None:
        named = [("table", self.table, [".csv", ".md"]), ("report", self.report, [".html", ".htm"])]
        named.append(("policy", self.policy, [".json"]))
        named += [("chart", path, [".svg", ".png", ".pdf"]) for _, path in self.charts]
        targets: list[str] = []
        for chart, _ in self.charts:
            chart_request(chart)
        for what, path, suffixes in named:
            if path is None:
                continue
            if Path(path).suffix.lower() not in suffixes:
                formats = listed([suffix for suffix in suffixes if suffix != ".htm"], joiner="or")
                raise InputError(f"A {what} is written as {formats}, but the file is named {quoted(str(path), 200)}.")
            if (target := os.path.realpath(check_output(path, self.inputs))) in targets:
                raise InputError(f"Each output needs its own file, but {quoted(str(path), 200)} is named twice.")
            targets.append(target)

    def write(self, result: Writable) -> None:
        """All are made before any is saved, so a chart that is refused leaves nothing behind.

        >>> import tempfile
        >>> import cutline as cl
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cl.Outputs(table=f"{folder}/plan.md").write(cl.plan("recall >= 0.9"))
        """
        if self.table or self.charts or self.report:
            check_not_forked()
        made = {}
        if self.table is not None:
            table, summary = with_fractions(result.table(), result.overview), result.overview
            if Path(self.table).suffix.lower() == ".csv":
                made[self.table] = csv_file(table)
            else:
                tables = [own for own in (table, tests_of(summary)) if own is not None]
                made[self.table] = markdown_file(tables, name_of_intervals(summary))
        # Altair and Jinja are slow to import, so only those who ask for them wait.
        for chart, path in self.charts:
            from cutline.render.charts import chart_file

            announce("Drawing the charts")
            made[path] = chart_file(result.overview.figure(*chart_request(chart)), str(path))
        if self.report is not None:
            from cutline.render.report import report_file

            announce("Writing the report")
            made[self.report] = report_file(result.as_reported().overview, self.title, self.command)
        if self.policy is not None:
            if not isinstance(result, Choosing):
                raise InputError("Only the choice for a goal has a policy to write.")
            if result.policy is not None:
                made[self.policy] = as_file(result.policy.spec)
        for path, content in made.items():
            save(path, content, [*self.inputs, *result.paths])
