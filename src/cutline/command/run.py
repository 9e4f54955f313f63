"""Runs one command: gets its result, writes its files, and gives the text to print and the exit code."""

import json
import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from cutline.basics.progress import announce
from cutline.basics.saving import check_output, save
from cutline.command.results import result_of
from cutline.metrics.names import lookup
from cutline.metrics.record import METRICS
from cutline.views import explain
from cutline.views.blocks import Page
from cutline.views.pages import page_of
from cutline.views.tables import check_table_name, table_file
from cutline.views.terminal import WIDTH, render

_EXIT_CODES = {None: 0, "met": 0, "failed": 1, "unproven": 3}


def run(options: Namespace) -> tuple[str, int]:
    if options.command == "explain":
        return _explain(options), 0
    inputs = _named_inputs(options)
    if options.table:
        check_table_name(options.table)
        check_output(options.table, inputs)
    result = result_of(options)
    announce("Working out the intervals")
    text = _as_json(result.to_dict()) if options.json else _as_text(page_of(result, options.all))
    if options.table:
        save(options.table, table_file(result.table(), options.table), [*inputs, *result._about.paths])
    return text, _EXIT_CODES[getattr(result, "status", None)]


def _named_inputs(options: Namespace) -> list[Path]:
    """The files that can be told before any is read. Standard input may be one too."""
    named = [*getattr(options, "files", []), getattr(options, "prevalence_from", None)]
    paths = ["/dev/stdin" if name == "-" else name for name in named if name]
    return [Path(path) for path in paths if os.path.exists(path)]


def _explain(options: Namespace) -> str:
    if options.metric is None:
        everything = {
            "schema": 1,
            "metrics": {name: explain.facts(metric) for name, metric in METRICS.items()},
        }
        return _as_json(everything) if options.json else _as_text(explain.overview_page())
    metric = lookup(options.metric)
    return _as_json({"schema": 1} | explain.facts(metric)) if options.json else _as_text(explain.metric_page(metric))


def _as_json(facts: dict[str, Any]) -> str:
    return json.dumps(facts, indent=2, allow_nan=False)


def _as_text(page: Page) -> str:
    terminal = sys.stdout.isatty()
    width = min(max(shutil.get_terminal_size().columns, 40), 110) if terminal else WIDTH
    return render(page, width, terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")
