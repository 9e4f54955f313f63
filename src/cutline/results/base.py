"""What all results share. This is the one module that reaches forward, to the views, and only when asked."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cutline.inference.base import Inference
from cutline.inference.estimate import Estimate, json_number
from cutline.inputs.metadata import Metadata as Metadata
from cutline.metrics.names import find, lookup
from cutline.metrics.record import Kind, Metric, of_kind

if TYPE_CHECKING:
    from cutline.views.charts.plots import Plots

SCHEMA = 1


class Result(ABC):
    _about: Metadata = Metadata()

    def _set(self, **state: Any) -> None:
        vars(self).update(state)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"Results cannot be changed, so {name} cannot be set.")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"Results cannot be changed, so {name} cannot be deleted.")

    @abstractmethod
    def table(self) -> pl.DataFrame:
        """The result as a Polars frame.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).table().columns
        ['metric', 'value', 'low', 'high', 'method', 'reason']
        """

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON holds it.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).to_dict()["confusion"]
        {'tp': 8, 'fp': 1, 'fn': 2, 'tn': 9}
        """

    @property
    def plot(self) -> "Plots":
        """The result's charts.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).plot.confusion().title.text
        'Confusion matrix'
        """
        from cutline.views.charts.plots import Plots

        return Plots(self)

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
        """Write one self-contained HTML page that a sponsor can read and explore.

        >>> import tempfile
        >>> import cutline as cl
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).report(f"{folder}/report.html").name
        'report.html'
        """
        from cutline.views.report.page import write_report

        return write_report(self, path, title)

    def __repr__(self) -> str:
        from cutline.views.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from cutline.views.notebook import as_html

        return as_html(self)


class Measured(Result):
    """A result whose metrics read as attributes and by name."""

    _kinds: tuple[Kind, ...]

    @abstractmethod
    def _evidence_for(self, metric: Metric) -> Inference:
        """Raises an InputError that says how to get a metric of another kind."""

    def __getitem__(self, name: str) -> float:
        metric = lookup(name)
        return float(self._evidence_for(metric).value(metric))

    def __getattr__(self, name: str) -> float:
        metric = None if name.startswith("_") else find(name)
        if metric is None:
            return object.__getattribute__(self, name)
        try:
            evidence = self._evidence_for(metric)
        except ValueError as error:
            raise AttributeError(str(error)) from None
        return float(evidence.value(metric))

    def __dir__(self) -> Iterable[str]:
        names = (name for metric in of_kind(*self._kinds) for name in (metric.name, *metric.aliases))
        return [*super().__dir__(), *filter(str.isidentifier, names)]


def estimates_table(estimates: Mapping[str, Estimate]) -> pl.DataFrame:
    schema = {"metric": str, "value": float, "low": float, "high": float, "method": str, "reason": str}
    rows = [(name, e.value, e.low, e.high, e.method, e.reason) for name, e in estimates.items()]
    return pl.DataFrame(rows, schema=schema, orient="row")


def json_label(label: Any) -> Any:
    return label if label is None or isinstance(label, str | int) else str(label)


def whole(count: float) -> float:
    """A count as an integer, unless weights made it fractional."""
    return int(count) if count == int(count) and count < 2**63 else float(count)


def wide_row(estimates: Mapping[str, Estimate]) -> dict[str, float]:
    """Three columns for each metric: its name, and that with `_low` and `_high`."""
    return {
        name + suffix: end
        for name, estimate in estimates.items()
        for suffix, end in (("", estimate.value), ("_low", estimate.low), ("_high", estimate.high))
    }


def json_rows(table: pl.DataFrame) -> list[dict[str, Any]]:
    return [{name: json_number(value) for name, value in row.items()} for row in table.to_dicts()]
