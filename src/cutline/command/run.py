"""Runs one command: gets its result, writes its files, and gives the text to print and the exit code."""

import glob
import json
import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from cutline.basics.progress import announce
from cutline.command.outputs import Outputs
from cutline.command.results import result_of
from cutline.metrics import multiclass
from cutline.metrics.names import find, lookup
from cutline.metrics.record import METRICS
from cutline.views import explain
from cutline.views.blocks import Page
from cutline.views.pages import page_of
from cutline.views.terminal import WIDTH, render

_EXIT_CODES = {None: 0, "met": 0, "failed": 1, "unproven": 3}


def run(options: Namespace) -> tuple[str, int]:
    if options.command == "explain":
        return _explain(options), 0
    inputs = _named_inputs(options)
    outputs = Outputs(options, inputs)
    result = result_of(options)
    announce("Working out the intervals")
    reports, shown = options.command == "report", result
    if reports and (options.json or options.all or options.table or options.plot):
        from cutline.views.report.focus import as_reported

        shown = as_reported(result)
    facts = shown.to_dict() if options.json else None
    in_words = not options.json and (not reports or options.all or options.require)
    page = (page_of(shown, options.all) if in_words else []) + outputs.write(shown, result)
    # A report has done its job whatever it says, unless it is also a gate.
    status = None if reports and not options.require else getattr(result, "status", None)
    return _as_text(page) if facts is None else _as_json(facts), _EXIT_CODES[status]


def _named_inputs(options: Namespace) -> list[Path]:
    """The files that can be told before any is read. Standard input may be one too."""
    named = list(getattr(options, "files", []))
    if unlabelled := getattr(options, "prevalence_from", None):
        # The result knows its own files, but not these.
        for match in (unlabelled, *glob.glob(os.path.expanduser(unlabelled), recursive=True)):
            named += map(str, Path(match).rglob("*")) if os.path.isdir(match) else [match]
    paths = ["/dev/stdin" if name == "-" else name for name in named if name]
    return [Path(path) for path in paths if os.path.exists(path)]


def _explain(options: Namespace) -> str:
    if options.metric is None:
        everything = {"schema": 1, "metrics": {name: explain.facts(metric) for name, metric in METRICS.items()}}
        return _as_json(everything) if options.json else _as_text(explain.overview_page())
    metric = find(options.metric) or multiclass.find(options.metric) or lookup(options.metric)
    return _as_json({"schema": 1} | explain.facts(metric)) if options.json else _as_text(explain.metric_page(metric))


def _as_json(facts: dict[str, Any]) -> str:
    return json.dumps(facts, indent=2, allow_nan=False)


def _as_text(page: Page) -> str:
    terminal = sys.stdout.isatty()
    width = min(max(shutil.get_terminal_size().columns, 40), 110) if terminal else WIDTH
    return render(page, width, terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")
