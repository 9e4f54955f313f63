"""A figure as an Altair chart. Users' text goes into data and titles only, never into a field name or expression."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias, cast

import altair as alt
import polars as pl
import vl_convert

from cutline.basics.wording import amount, cell, percent, span
from cutline.render.figures import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    Axis,
    Curves,
    Figure,
    Intervals,
    Layer,
    Matrix,
    finite_rows,
    panels,
)

Chart: TypeAlias = alt.LayerChart | alt.VConcatChart
# A piece of a Vega-Lite specification.
Spec: TypeAlias = dict[str, Any]
# About 300 pixels to the inch at the width of a journal's column.
_PNG_SCALE = 3
_WIDTH, _HEIGHT = 400, 300
_MOST_LABELLED_CLASSES = 15
# About how many fit across a chart, and how many pixels one takes.
_LEGEND_LETTERS, _LETTER = 80, 6
# A longer axis of dates names months.
_DAYS_NAMED = 150
_LOOK: Spec = {
    "labelFontSize": 11,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
    "titlePadding": 8,
    "gridColor": "#e8ebee",
    "domainColor": GREY,
    "tickColor": GREY,
    "labelLimit": 220,
}
_TEXT = {"field": "text", "type": "nominal"}
_KEYS: dict[str, Spec] = {
    "bar": {"symbolType": "square"},
    "dot": {"symbolType": "circle"},
    "line": {"symbolType": "stroke", "symbolStrokeWidth": 2, "symbolSize": 260},
}
_MARKS: dict[str, Spec] = {
    "line": {"type": "line", "strokeWidth": 2, "strokeJoin": "round"},
    "step": {"type": "line", "strokeWidth": 2, "strokeJoin": "round", "interpolate": "step-before"},
    "band": {"type": "area", "opacity": 0.16},
    "bar": {"type": "rect", "opacity": 0.6},
    "dot": {"type": "point", "filled": True, "size": 80, "opacity": 1, "stroke": "white", "strokeWidth": 1},
    "rule": {"type": "rule", "strokeWidth": 1},
}


def chart_file(figure: Figure, path: str) -> bytes:
    spec, suffix = draw(figure).to_dict(validate=False), Path(path).suffix.lower()
    if suffix == ".svg":
        return vl_convert.vegalite_to_svg(spec).encode()
    return vl_convert.vegalite_to_png(spec, scale=_PNG_SCALE) if suffix == ".png" else vl_convert.vegalite_to_pdf(spec)


def draw(figure: Figure) -> Chart:
    if isinstance(figure, Intervals):
        chart: Chart = _intervals(figure)
    else:
        chart = _matrix(figure) if isinstance(figure, Matrix) else _curves(figure)
    notes = textwrap.wrap(" ".join(figure.notes), 76)
    title = alt.TitleParams(
        figure.title, subtitle=notes or alt.Undefined, anchor="start", fontSize=15, subtitleColor="#56606b", offset=12
    )
    return chart.properties(title=title, description=" ".join([f"{figure.title}.", *figure.notes]))


def _chart(rows: pl.DataFrame, **mark: object) -> alt.Chart:
    """Plain values have no row limit, and a mark's spoken label would be an expression made of the titles."""
    return alt.Chart({"values": rows.fill_nan(None).to_dicts()}, mark=cast(alt.MarkDef, mark | {"aria": False}))


def _curves(figure: Curves) -> alt.LayerChart:
    legend = {(layer.label, layer.colour, layer.dashed): None for layer in figure.layers if layer.label}
    # A model may be named like a baseline, and a scale needs them apart.
    labels: dict[tuple[str, str, bool], str] = {}
    for entry in legend:
        labels[entry] = entry[0] + " " * sum(other[0] == entry[0] for other in labels)
    domain = list(labels.values())
    marks = {layer.mark for layer in figure.layers if layer.label}
    look = {
        "orient": "bottom",
        "columns": min(max(_LEGEND_LETTERS // (max(map(len, domain), default=0) + 6), 1), 4),
        "title": None,
        "labelFontSize": 11,
        "labelLimit": 2 * _WIDTH,
        "columnPadding": 14,
    }
    look |= _KEYS["bar" if "bar" in marks else "dot" if marks == {"dot"} else "line"]
    keys: Spec = {
        "color": {"scale": {"domain": domain, "range": [colour for _, colour, _ in labels]}},
        "strokeDash": {"scale": {"domain": domain, "range": [[4, 3] if dashed else [1, 0] for *_, dashed in labels]}},
    }
    keys = {name: key | {"field": "series", "type": "nominal", "legend": look} for name, key in keys.items()}
    # Dots go over every line.
    ordered = sorted(figure.layers, key=lambda layer: layer.mark == "dot")
    drawn = [_layer(layer, figure, labels.get((layer.label, layer.colour, layer.dashed)), keys) for layer in ordered]
    return alt.LayerChart(layer=drawn, width=_WIDTH, height=_HEIGHT)


def _layer(layer: Layer, figure: Curves, label: str | None, keys: Spec) -> alt.Chart:
    # Vega reads a point in a field's name, as in f0.5, as a path.
    fields = {name: name.replace(".", "_") for name in layer.columns}
    rows = finite_rows(layer.rows, layer.columns).rename(fields)
    mark = _MARKS[layer.mark] | ({"strokeWidth": 1.25} if layer.colour == GREY else {})
    encoding: Spec = {
        channel: _position(fields[name], axis)
        for channel, name, axis in (("x", layer.x, figure.x), ("y", layer.y, figure.y))
        if name
    }
    if layer.mark == "dot":
        mark["tooltip"] = True
        told = [field for name, field in fields.items() if not (figure.x.dates and name == layer.x)]
        encoding["tooltip"] = [{"field": field, "type": "quantitative", "format": ".4~g"} for field in told]
    else:
        mark["clip"] = True
    if layer.to:
        far = {"field": fields[layer.to]}
        encoding |= {"y2": far} if layer.mark == "band" else {"x2": far, "y2": {"datum": 0}}
    if mark["type"] in ("line", "area"):
        # In the order of the rows, since a curve may rise straight up.
        mark["order"] = False
    if label is None:
        mark |= {"color": layer.colour} | ({"strokeDash": [4, 3]} if layer.dashed else {})
    else:
        rows = rows.with_columns(series=pl.lit(label))
        encoding |= keys if mark["type"] in ("line", "rule") else {"color": keys["color"]}
    return _chart(rows, **mark).encode(**encoding)


def _position(field: str, axis: Axis) -> Spec:
    scale: Spec = {"type": "log"} if axis.log else {"zero": not axis.low}
    scale |= {key: end for key, end in (("domainMin", axis.low), ("domainMax", axis.high)) if end is not None}
    scale["nice"] = axis.high is None
    look = _LOOK | {"title": axis.title, "tickCount": 6} | ({"format": "~%"} if axis.percent else {})
    if axis.log and axis.low:
        look["values"] = [10.0**-power for power in range(20) if 10.0**-power >= axis.low * 0.99]
        look["format"] = ".3~p"
    if axis.dates:
        scale = {"type": "utc", "domain": [axis.low, axis.high]}
        look["format"] = "%d %b" if (axis.high or 0) - (axis.low or 0) < _DAYS_NAMED * 864e5 else "%b %Y"
        return {"field": field, "type": "temporal", "scale": scale, "axis": look}
    return {"field": field, "type": "quantitative", "scale": scale, "axis": look}


def _categories(field: str, names: Sequence[str], title: str | None, **look: object) -> Spec:
    axis = _LOOK | {"title": title, "ticks": False, "domain": False, "labelPadding": 8, "labelFontSize": 12} | look
    return {"field": field, "type": "nominal", "scale": {"domain": list(names)}, "axis": axis}


def _matrix(figure: Matrix) -> alt.LayerChart:
    table = figure.table
    actual, predicted = (table[name].unique(maintain_order=True).to_list() for name in ("actual", "predicted"))
    texts = map(percent, table["rate"]) if figure.rates else map(amount, table["count"])
    rows = table.with_columns(text=pl.Series(texts))
    rows = rows.with_columns(pl.col("text").replace("undefined", "-"), pl.col("rate").fill_nan(0))
    labelled = len(predicted) <= _MOST_LABELLED_CLASSES
    side = max(12, min(130, 520 // len(predicted)), 7 * max(map(len, rows["text"])) if labelled else 0)
    upright = 7 * max(map(len, predicted)) > side
    place = {
        "x": _categories("predicted", predicted, "Predicted", labelAngle=-45 if upright else 0),
        "y": _categories("actual", actual, "Actual"),
    }
    shade = {
        "field": "rate",
        "type": "quantitative",
        "scale": {"domain": [0, 1], "range": ["#f2f6fa", BLUE], "interpolate": "rgb"},
        "legend": None if labelled else {"title": None, "format": "%"},
    }
    tooltip = [{"field": name, "type": "nominal"} for name in ("actual", "predicted", "count")]
    layers = [_chart(rows, type="rect", stroke="white").encode(**place, color=shade, tooltip=tooltip)]
    if labelled:
        ink = {"condition": {"test": "datum.rate > 0.7", "value": "white"}, "value": INK}
        numbers = _chart(rows, type="text", fontSize=16 if side > 100 else 11)
        layers.append(numbers.encode(**place, text=_TEXT, color=ink))
    return alt.LayerChart(layer=layers, width=side * len(predicted), height=min(side, 90) * len(actual))


def _intervals(figure: Intervals) -> alt.VConcatChart:
    drawn = []
    for title, rows, (least, most) in panels(figure):
        texts = [
            f"{cell(value)} ({span(low, high)})" if low == low else cell(value)
            for value, low, high in rows.select("value", "low", "high").rows()
        ]
        rows = rows.with_columns(pl.col("value", "low", "high", "overall").clip(least, most), text=pl.Series(texts))
        y = _categories("name", rows["name"].to_list(), None, minExtent=90, labelLimit=_WIDTH)
        axis = Axis("" if rows["name"].to_list() == [title] else title, least, most, percent=False)
        layers = [_chart(rows[:1], type="rule", color=GREY, strokeDash=[4, 3]).encode(x=_position("overall", axis))]
        for worse, colour, shape in ((False, BLUE, "circle"), (True, VERMILION, "diamond")):
            own = rows.filter(worse=worse)
            line = _chart(own, type="rule", color=colour, strokeWidth=2)
            dot = _chart(own, **_MARKS["dot"] | {"color": colour, "shape": shape, "size": 190 if worse else 80})
            layers += [
                line.encode(x=_position("low", axis), x2={"field": "high"}, y=y),
                dot.encode(x=_position("value", axis), y=y),
            ]
        layers.append(_chart(rows, type="text", align="left", x="width", dx=10, color=INK).encode(y=y, text=_TEXT))
        if "rows" in rows:
            sizes = rows.with_columns(text=pl.Series([f"n = {count:,}" for count in rows["rows"]]))
            beyond = _LETTER * (max(map(len, texts)) + max(map(len, sizes["text"])))
            sized = _chart(sizes, type="text", align="right", x="width", dx=10 + beyond, color="#56606b")
            layers.append(sized.encode(y=y, text=_TEXT))
        drawn.append(alt.LayerChart(layer=layers, width=300, height=24 * len(rows), view={"stroke": None}))
    return alt.vconcat(*drawn)
