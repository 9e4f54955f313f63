"""The report: one self-contained HTML page that a sponsor can read and explore."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from cutline.basics.wording import amount, cell, printable, span
from cutline.render.figures import Curves, Intervals, Matrix, finite_rows, panels
from cutline.render.html import html_blocks, html_label, html_text
from cutline.render.summary import Controls, Facts, Summary

_SCRIPTS = ("format.js", "chart.js", "page.js")
_SCRIPTS_OF_CONTROLS = ("special.js", "scenario.js", "sharing.js", "explorer.js")


def report_file(summary: Summary, title: str | None, command: Sequence[str] = ()) -> bytes:
    report = summary.report()
    benches = [report.controls, *report.alternatives] if report.controls else []
    following = [figure for controls in benches for figure in controls.figures]
    curves = [*following, *(f for section in report.sections for f in section.figures if isinstance(f, Curves))]
    charts = [_chart_data(figure, number < len(following)) for number, figure in enumerate(curves)]
    formulas, models = _shared_formulas(benches)
    data = json.dumps({"charts": charts, "models": models, "command": list(command)}, separators=(",", ":"))
    scripts = [formulas, *map(_asset, _SCRIPTS + _SCRIPTS_OF_CONTROLS * bool(benches))]
    page = _environment().get_template("page.html")
    return page.render(
        vars(report),
        benches=benches,
        verdict=summary.verdict,
        findings=summary.finding_blocks(),
        title=printable(title or report.subject, 200),
        command=command,
        chart_number={id(figure): number for number, figure in enumerate(curves)},
        style=Markup(_asset("page.css")),
        # JavaScript reads NaN and Infinity as they are written. No name may end the script.
        data=Markup(data.replace("<", "\\u003c")),
        script=Markup("\n".join(scripts)),
    ).encode()


def _asset(name: str) -> str:
    return (files("cutline.render") / "assets" / name).read_text("utf-8")


def _shared_formulas(benches: Sequence[Controls]) -> tuple[str, list[Facts]]:
    """A script with each formula once, and each model's data with the places of its own."""
    sources = list(dict.fromkeys(source for controls in benches for source in controls.formulas.values()))
    models = [
        own.data | {"formulas": {name: sources.index(source) for name, source in own.formulas.items()}}
        for own in benches
    ]
    return "const formulas = [\n" + ",\n".join(sources) + "];", models


def _chart_data(figure: Curves, follows_controls: bool) -> Facts:
    layers = []
    for layer in figure.layers:
        facts = {name: getattr(layer, name) for name in ("mark", "x", "y", "to", "dashed")}
        if follows_controls and layer.live:
            facts["live"] = layer.live
        else:
            rows = finite_rows(layer.rows, layer.columns)
            facts["columns"] = {column.name: [_shortened(value) for value in column] for column in rows}
        layers.append(facts | {"colour": _themed(layer.colour)})
    x, y = ({name: fact for name, fact in asdict(axis).items() if name != "title"} for axis in (figure.x, figure.y))
    return {"x": x, "y": y, "layers": layers}


def _shortened(value: float) -> float:
    """A share needs few digits to be drawn. A time or a score may differ only in its last ones."""
    return float(f"{value:.6g}") if abs(value) <= 1 else value


def _themed(colour: str) -> str:
    """The dark theme replaces the colours that it would swallow."""
    return f"var(--for-{colour.removeprefix('#')},{colour})"


def _placed_panels(figure: Intervals) -> Iterator[tuple[str, list[Facts]]]:
    """Each row with the places of its numbers along the axis, in per cent."""
    for title, table, (least, most) in panels(figure):
        rows = table.to_dicts()
        for row in rows:
            known = {name: row[name] for name in ("value", "low", "high", "overall") if row[name] is not None}
            row["at"] = {
                name: round(100 * min(max((value - least) / (most - least), 0), 1), 2)
                for name, value in known.items()
                if not math.isnan(value)
            }
        yield title, rows


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "text": lambda text: Markup(html_text(text)),
        "label": lambda text: Markup(html_label(text)),
        "printable": printable,
        "themed": _themed,
        "blocks": lambda page: Markup(html_blocks(page)),
        "panels": _placed_panels,
        "identity": id,
        "amount": amount,
        "cell": cell,
        "span": span,
    }
    environment.tests |= {"curves": lambda f: isinstance(f, Curves), "matrix": lambda f: isinstance(f, Matrix)}
    return environment
