"""Runs one command: gets its result, writes its files, and gives the text to print and the exit code."""

import glob
import json
import os
import shlex
import shutil
import sys
import textwrap
from argparse import Namespace
from pathlib import Path

import cutline as cl
from cutline.basics.errors import InputError
from cutline.basics.progress import announce
from cutline.basics.saving import check_output
from cutline.basics.wording import printable, quoted
from cutline.command.calls import applied, draw_of, result_of
from cutline.command.parser import as_utf8
from cutline.command.values import parse_plots

_EXIT_CODES = {None: 0, "met": 0, "ok": 0, "failed": 1, "alarm": 1, "unproven": 3}
_WIDTH = 80
# Options that `fit` takes under the same name.
_OF_FIT = "truth test folds cluster ignore categorical penalty one_vs_rest drop_missing sheet encoding"


def run(options: Namespace) -> tuple[str, int]:
    if options.json and options.markdown:
        raise InputError("Give either --json or --markdown, not both.")
    if options.command == "fit":
        return _fit(options), 0
    if options.command == "sample":
        return _sample(options), 0
    writes_rows = options.command in ("apply", "errors") and options.output is not None
    if writes_rows and options.table and os.path.realpath(options.table) == os.path.realpath(options.output):
        raise InputError("Each output needs its own file, but --table and --output name the same.")
    outputs = cl.Outputs(
        table=options.table,
        charts=parse_plots(options.plot),
        report=None if writes_rows else options.output,
        policy=options.save,
        title=options.title,
        command=_without_folders(options),
        inputs=_named_inputs(options),
    )
    result = applied(options) if options.command == "apply" else result_of(options)
    announce("Working out the intervals")
    # A report has done its job whatever it says, unless it is also a gate.
    only_reports = options.command == "report" and not options.require
    result = result.as_reported() if only_reports else result
    text = json.dumps(result.to_dict(), indent=2, allow_nan=False) if options.json else ""
    if options.markdown:
        text = result.to_markdown(everything=options.all).rstrip("\n")
    for_terminal = not (options.json or options.markdown)
    if for_terminal and (options.all or not only_reports):
        text = _as_text(result, options.all)
    if isinstance(result, cl.Errors) and writes_rows:
        check_output(options.output, outputs.inputs)
        result.save(options.output)
        text += f"\n\nWrote {printable(options.output, 1000)}." * for_terminal
    outputs.write(result)
    if options.save is not None and for_terminal:
        outcome = "The goal failed, so there is no policy to write to" if result.status == "failed" else "Wrote"
        text = f"{text}\n\n{outcome} {printable(options.save, 1000)}."
    if options.command == "report" and for_terminal:
        headline = textwrap.fill(printable(result.as_reported().overview.verdict.headline, 1000), _WIDTH)
        text = f"{text}\n\n{headline}\nWrote {printable(options.output, 1000)}.".lstrip("\n")
    return text, _EXIT_CODES[None if only_reports else result.status]


def _fit(options: Namespace) -> str:
    # A fit can take long, so a bad output is refused first.
    cl.FittedScores.check_name(options.output)
    check_output(options.output, _named_inputs(options))
    given = {name: getattr(options, name) for name in _OF_FIT.split()}
    given["missing"] = options.missing or None
    scores = cl.fit(options.files, pos_label=options.positive, random_state=options.seed, **given)
    scores.save(options.output)
    if options.json:
        facts = scores.to_dict()
        return json.dumps({"schema": facts["schema"], "output": options.output} | facts, indent=2, allow_nan=False)
    return f"{scores.to_text(options.output)}\n\nNext:\n  {scores.next_command(options.output)}"


def _sample(options: Namespace) -> str:
    check_output(options.output, _named_inputs(options))
    draw, truth = draw_of(options), options.truth or "label"
    facts, text = draw.to_dict(), _as_text(draw, options.all)
    passed_on = {"--cost": ",".join(options.cost), "--positive": options.positive}
    more = shlex.join(word for pair in passed_on.items() if pair[1] for word in pair)
    command = f"{draw.save(options.output, truth)} {printable(more, 1000)}".rstrip()
    if options.json:
        return json.dumps(facts | {"output": options.output, "next": command}, indent=2, allow_nan=False)
    classes = (
        f"{quoted(options.positive)} or the other class" if options.positive else "1 for a positive or 0 for a negative"
    )
    fill = f"In every row, fill in {quoted(truth)} with {classes}, and then run:"
    then = f"Wrote {printable(options.output, 1000)}. {fill}"
    return f"{text}\n\n{textwrap.fill(then, _WIDTH)}\n  {command}"


def _named_inputs(options: Namespace) -> list[Path]:
    """The files that can be told before any is read. Standard input may be one too."""
    named = [*options.files, *options.join, *_policy_files(options)]
    if unlabelled := options.prevalence_from:
        # The result knows its own files, but not these.
        for match in (unlabelled, *glob.glob(os.path.expanduser(unlabelled), recursive=True)):
            named += map(str, Path(match).rglob("*")) if os.path.isdir(match) else [match]
    paths = ["/dev/stdin" if name == "-" else name for name in named if name]
    return [Path(path) for path in paths if os.path.exists(path)]


def _policy_files(options: Namespace) -> list[str]:
    return [*options.policy, *(text.partition("=")[2] for text in options.policy)]


def _without_folders(options: Namespace) -> list[str]:
    """The command as it was typed, without the names of folders and servers."""
    charts = [path for _, path in parse_plots(options.plot)]
    paths = filter(
        None,
        [
            *options.files,
            *options.join,
            *_policy_files(options),
            options.prevalence_from,
            options.table,
            options.output,
            *charts,
        ],
    )
    hidden = {path: "FOLDER" if os.path.isdir(path) else Path(path).name for path in sorted(paths, key=len)[::-1]}
    hidden |= {options.master: "MASTER"} if options.master else {}

    def shown(word: str) -> str:
        path = next((path for path in hidden if word == path or word.endswith(f"={path}")), None)
        return word if path is None else word.removesuffix(path) + hidden[path]

    return ["cutline", *(shlex.quote(as_utf8(shown(word))) for word in options.typed)]


def _as_text(result: cl.Result, everything: bool) -> str:
    if not sys.stdout.isatty():
        return result.to_text(everything=everything, width=_WIDTH)
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    width = min(max(shutil.get_terminal_size().columns, 40), 110)
    return result.to_text(everything=everything, width=width, colour=colour)
