"""What all results share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from cutline.analysis import frames
from cutline.analysis.comparison import Thresholds
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.threads import check_not_forked
from cutline.inference.estimate import Estimate
from cutline.render.html import for_notebook
from cutline.render.json import as_dict
from cutline.render.markdown import as_comment
from cutline.render.summary import AnyStatus, Summary
from cutline.render.tracking import as_metrics
from cutline.results.outputs import Outputs
from cutline.results.plots import Plots


class Result(ABC):
    """What every result can do: print itself, turn into JSON, draw its charts and write a report.

    >>> import cutline as cl
    >>> isinstance(cl.Confusion(tp=8, fp=1, fn=2, tn=9), cl.Result)
    True
    """

    def _set(self, **state: object) -> None:
        vars(self).update(state)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Results cannot be changed, so {name} cannot be set.")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"Results cannot be changed, so {name} cannot be deleted.")

    @property
    @abstractmethod
    def overview(self) -> Summary:
        """What its text, JSON, charts and report are all made from."""

    @abstractmethod
    def table(self) -> pl.DataFrame:
        """The result as a Polars frame.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).table().columns
        ['metric', 'value', 'low', 'high', 'method', 'reason']
        """

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files that were read."""
        return ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.overview.findings

    @property
    def status(self) -> AnyStatus | None:
        """None unless there was something to prove."""
        return self.overview.status

    def __bool__(self) -> bool:
        """False where a goal or a requirement is not met, so that `assert` is a safe gate."""
        return self.status in (None, "met", "ok")

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON holds it.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).to_dict()["confusion"]
        {'tp': 8, 'fp': 1, 'fn': 2, 'tn': 9}
        """
        return as_dict(self.overview)

    def to_text(self, *, everything: bool = False, width: int = 80, colour: bool = False) -> str:
        """The printed page; with `everything`, that of `--all`.

        >>> import cutline as cl
        >>> "kappa" in cl.Confusion(tp=8, fp=1, fn=2, tn=9).to_text(everything=True)
        True
        """
        from cutline.render.terminal import as_text

        return as_text(self.overview.page(everything), width, colour)

    def to_markdown(self, *, everything: bool = False) -> str:
        """The printed page as a comment for a pull request. A gate's also has each model's values.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).check("recall >= 0.4").to_markdown().splitlines()[0]
        '**Met: the data prove recall >= 0.4, at 95% confidence.**'
        """
        return as_comment(self.overview.comment(everything))

    def to_metrics(self) -> dict[str, float]:
        """Its finite numbers under flat names, for an experiment tracker. A model, group or class is a prefix.

        >>> import cutline as cl
        >>> numbers = cl.Confusion(tp=8, fp=1, fn=2, tn=9).to_metrics()
        >>> numbers["sensitivity"], round(numbers["sensitivity_low"], 3)
        (0.8, 0.444)
        """
        return as_metrics(self.overview)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return for_notebook(self.overview.page())

    def with_threshold(self, threshold: Thresholds) -> "Result":
        """The same scores, shown at another threshold.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0], [0.8, 0.6]).with_threshold(0.7).to_dict()["threshold"]
        0.7
        """
        raise InputError(f"A threshold needs scores, and this {type(self).__name__} has none to cut. Leave it out.")

    def as_reported(self) -> "Result":
        """At the threshold that its report is about, which without a goal or a given one is the cheapest.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0], [0.8, 0.6], costs=cl.Costs(fp=1, fn=5)).as_reported().to_dict()["threshold"]
        0.7
        """
        return self

    @property
    def plot(self) -> Plots:
        """The result's charts.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).plot.confusion().title.text
        'Confusion matrix'
        """
        check_not_forked()
        return Plots(lambda threshold: (self if threshold is None else self.with_threshold(threshold)).overview)

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
        """Write one self-contained HTML page that a sponsor can read and explore.

        >>> import tempfile
        >>> import cutline as cl
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).report(f"{folder}/report.html").name
        'report.html'
        """
        Outputs(report=path, title=title, inputs=self.paths).write(self)
        return Path(path).expanduser()


class Measured(Result):
    """A result whose metrics are its attributes."""

    @abstractmethod
    def _measure(self, name: str) -> Callable[[], float]:
        """What works the value out. A name that it cannot have is refused at once."""

    def __getattr__(self, name: str) -> float:
        if name.startswith("_") or name == "analysis" or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        try:
            measure = self._measure(name)
        except InputError as error:
            raise AttributeError(str(error)) from None
        return float(measure())


def estimates_table(estimates: Mapping[str, Estimate]) -> pl.DataFrame:
    schema = {"metric": str, "value": float, "low": float, "high": float, "method": str, "reason": str}
    rows = [(name, e.value, e.low, e.high, e.method, e.reason) for name, e in estimates.items()]
    return frames.of_rows(rows, schema)
