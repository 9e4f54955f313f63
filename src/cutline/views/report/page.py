"""Puts the report together, and writes it."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from cutline.basics.errors import InputError
from cutline.basics.saving import check_output, save
from cutline.basics.wording import amount, percent, printable, quoted
from cutline.metrics.names import find
from cutline.views.charts.figures import Curves, Intervals, Matrix, finite_rows, panels
from cutline.views.notebook import html_blocks, html_text
from cutline.views.pages.common import cell, span
from cutline.views.report.content import Content, content_of


def check_report_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is written as .html, but the file is named {quoted(str(path), 200)}.")


def write_report(result: Any, path: str | os.PathLike[str], title: str | None) -> Path:
    check_report_name(path)
    check_output(path, result._about.paths)
    return save(path, report_file(content_of(result), title), result._about.paths)


def report_file(content: Content, title: str | None, command: Sequence[str] = ()) -> bytes:
    explorer = content.explorer
    following = explorer.figures if explorer else []
    curves = [*following, *(f for section in content.sections for f in section.figures if isinstance(f, Curves))]
    charts = [_chart_data(figure, number < len(following)) for number, figure in enumerate(curves)]
    data = {"charts": charts, "explorer": explorer and explorer.data()}
    scripts = ["format.js", "chart.js", *["explorer.js"] * bool(explorer)]
    page = _environment().from_string(_asset("page.html"))
    return page.render(
        vars(content),
        title=printable(title or content.subject, 200),
        command=command,
        chart_number={id(figure): number for number, figure in enumerate(curves)},
        style=Markup(_asset("page.css")),
        # It holds numbers and cutline's own names only. JavaScript reads NaN and Infinity as they are written.
        data=Markup(json.dumps(data, separators=(",", ":"))),
        script=Markup((explorer.script() if explorer else "") + "\n".join(map(_asset, scripts))),
    ).encode()


def _asset(name: str) -> str:
    return (files("cutline.views.report") / "assets" / name).read_text("utf-8")


def _chart_data(figure: Curves, follows_controls: bool) -> dict[str, Any]:
    layers = []
    for layer in figure.layers:
        facts = {name: getattr(layer, name) for name in ("mark", "x", "y", "to", "colour", "dashed")}
        live = follows_controls and layer.live
        layers.append(facts | ({"live": live} if live else {"rows": finite_rows(layer.rows, layer.columns).to_dicts()}))
    x, y = ({name: fact for name, fact in asdict(axis).items() if name != "title"} for axis in (figure.x, figure.y))
    return {"x": x, "y": y, "layers": layers}


def _placed_panels(figure: Intervals) -> Iterator[tuple[str, list[dict[str, Any]]]]:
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


def _environment() -> Environment:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "text": lambda text: Markup(html_text(text)),
        "blocks": lambda page: Markup(html_blocks(page)),
        "panels": _placed_panels,
        "identity": id,
        "answers": lambda name: metric.answers if (metric := find(name)) else "",
        "amount": amount,
        "cell": cell,
        "percent": percent,
        "span": span,
    }
    environment.tests |= {"curves": lambda f: isinstance(f, Curves), "matrix": lambda f: isinstance(f, Matrix)}
    return environment
