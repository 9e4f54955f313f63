"""The report: one self-contained HTML page that a sponsor can read and explore."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from cutline.basics.wording import amount, cell, printable, span
from cutline.render.figures import Curves, Intervals, Matrix, finite_rows, panels
from cutline.render.html import html_blocks, html_text
from cutline.render.summary import Facts, Summary


def report_file(summary: Summary, title: str | None, command: Sequence[str] = ()) -> bytes:
    report = summary.report()
    controls = report.controls
    following = controls.figures if controls else []
    curves = [*following, *(f for section in report.sections for f in section.figures if isinstance(f, Curves))]
    charts = [_chart_data(figure, number < len(following)) for number, figure in enumerate(curves)]
    data = {"charts": charts, "explorer": controls and controls.data}
    scripts = [_asset("format.js"), _asset("chart.js")]
    if controls:
        scripts = [controls.formulas, *scripts, _asset("explorer.js")]
    page = _environment().from_string(_asset("page.html"))
    return page.render(
        vars(report),
        verdict=summary.verdict,
        findings=summary.finding_blocks(),
        title=printable(title or report.subject, 200),
        command=command,
        chart_number={id(figure): number for number, figure in enumerate(curves)},
        style=Markup(_asset("page.css")),
        # It holds numbers and cutline's own names only. JavaScript reads NaN and Infinity as they are written.
        data=Markup(json.dumps(data, separators=(",", ":"))),
        script=Markup("\n".join(scripts)),
    ).encode()


def _asset(name: str) -> str:
    return (files("cutline.render") / "assets" / name).read_text("utf-8")


def _chart_data(figure: Curves, follows_controls: bool) -> Facts:
    layers = []
    for layer in figure.layers:
        facts = {name: getattr(layer, name) for name in ("mark", "x", "y", "to", "colour", "dashed")}
        live = follows_controls and layer.live
        layers.append(facts | ({"live": live} if live else {"rows": finite_rows(layer.rows, layer.columns).to_dicts()}))
    x, y = ({name: fact for name, fact in asdict(axis).items() if name != "title"} for axis in (figure.x, figure.y))
    return {"x": x, "y": y, "layers": layers}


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


def _environment() -> Environment:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "text": lambda text: Markup(html_text(text)),
        "blocks": lambda page: Markup(html_blocks(page)),
        "panels": _placed_panels,
        "identity": id,
        "amount": amount,
        "cell": cell,
        "span": span,
    }
    environment.tests |= {"curves": lambda f: isinstance(f, Curves), "matrix": lambda f: isinstance(f, Matrix)}
    return environment
