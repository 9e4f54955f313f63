"""Charts as files, for `--plot CHART=FILE`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.views.charts.catalogue import CHARTS, chart_name
from cutline.views.charts.subject import Subject

_FORMATS = (".svg", ".png", ".pdf")
# About 300 pixels to the inch at the width of a journal's column.
_PNG_SCALE = 3


class Wanted(NamedTuple):
    chart: str
    path: str


def parse_plots(texts: Sequence[str]) -> list[Wanted]:
    wanted = []
    for text in texts:
        name, _, path = text.partition("=")
        if not path:
            raise InputError(f"--plot takes a chart and a file, as in roc=roc.svg, but got {quoted(text, 200)}.")
        if Path(path).suffix.lower() not in _FORMATS:
            raise InputError(f"A chart is written as .svg, .png or .pdf, but the file is named {quoted(path, 200)}.")
        wanted.append(Wanted(chart_name(name), path))
    return wanted


def chart_file(subject: Subject, wanted: Wanted) -> bytes:
    import vl_convert

    from cutline.views.charts.drawing import draw

    spec, suffix = draw(CHARTS[wanted.chart](subject)).to_dict(validate=False), Path(wanted.path).suffix.lower()
    if suffix == ".svg":
        return vl_convert.vegalite_to_svg(spec).encode()
    return vl_convert.vegalite_to_png(spec, scale=_PNG_SCALE) if suffix == ".png" else vl_convert.vegalite_to_pdf(spec)
