"""The `.plot` of a result."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cutline.analysis.comparison import Thresholds
from cutline.render.summary import Summary
from cutline.summaries.charts.catalogue import chart_name

if TYPE_CHECKING:
    from cutline.render.charts import Chart


class Plots:
    """Each method gives an Altair chart. Models and groups overlay, and `threshold` moves the marker.

    >>> import cutline as cl
    >>> chart = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.roc()
    >>> chart.properties(width=600, title="Our filter").width
    600
    """

    def __init__(self, summary_at: Callable[[Thresholds], Summary]) -> None:
        self._summary_at = summary_at

    def __repr__(self) -> str:
        return "The charts of a result. Call one, such as .plot.intervals()."

    def _draw(self, chart: str, threshold: Thresholds, metrics: Sequence[str] = ()) -> "Chart":
        from cutline.render.charts import draw

        return draw(self._summary_at(threshold).figure(chart, metrics))

    def table(self, chart: str, *metrics: str, threshold: Thresholds = None) -> pl.DataFrame:
        """The numbers that a chart draws.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1], [0.8, 0.6, 0.4]).plot.table("roc").select("threshold", "fpr", "tpr").rows()
        [(inf, 0.0, 0.0), (0.7, 0.0, 0.5), (0.5, 1.0, 0.5), (0.4, 1.0, 1.0)]
        """
        return self._summary_at(threshold).figure(chart_name(chart), metrics).table

    def confusion(self, *, rates: bool = False, threshold: Thresholds = None) -> "Chart":
        """The matrix in counts, or as `rates` within each actual class."""
        return self._draw("confusion_rates" if rates else "confusion", threshold)

    def roc(self, *, log: bool = False, hull: bool = False, threshold: Thresholds = None) -> "Chart":
        """The ROC curve with its AUC and band, and its convex `hull` if asked. `log` spreads out the low rates."""
        return self._draw("roc_log" if log else "roc", threshold, ["hull"] * hull)

    def precision_recall(self, *, threshold: Thresholds = None) -> "Chart":
        """Precision against recall, at the result's prevalence."""
        return self._draw("precision_recall", threshold)

    def thresholds(self, *metrics: str, threshold: Thresholds = None) -> "Chart":
        """Metrics against the threshold: several for one model, or one for several."""
        return self._draw("thresholds", threshold, metrics)

    def cost(self, *, threshold: Thresholds = None) -> "Chart":
        """The expected cost against the threshold. It needs costs."""
        return self._draw("cost", threshold)

    def scores(self, *, threshold: Thresholds = None) -> "Chart":
        """A histogram of the scores for each class."""
        return self._draw("scores", threshold)

    def prevalence(self, *, threshold: Thresholds = None) -> "Chart":
        """What a flag is worth where positives are rarer or commoner."""
        return self._draw("prevalence", threshold)

    def cost_curve(self, *, threshold: Thresholds = None) -> "Chart":
        """The least cost for any costs and prevalence."""
        return self._draw("cost_curve", threshold)

    def net_benefit(self, risks: Sequence[float] = (), *, threshold: Thresholds = None) -> "Chart":
        """The decision curve of probabilities, beside the trivial rules, for `risks` such as (0.05, 0.4)."""
        return self._draw("net_benefit", threshold, [str(risk) for risk in np.ravel(risks)])

    def lift(self, *, threshold: Thresholds = None) -> "Chart":
        """How much richer in positives the flagged cases are, against the share flagged."""
        return self._draw("lift", threshold)

    def gain(self, *, threshold: Thresholds = None) -> "Chart":
        """The share of positives caught, against the share of cases flagged."""
        return self._draw("gain", threshold)

    def calibration(self) -> "Chart":
        """The isotonic reliability curve with its band, its slope and a histogram of the risks."""
        return self._draw("calibration", None)

    def timeline(self, metric: str | None = None) -> "Chart":
        """A monitor's metric over time. By default, that of its first alarm or its first condition."""
        return self._draw("timeline", None, [] if metric is None else [metric])

    def review(self) -> "Chart":
        """For many classes: the accuracy of the rest, against the share of the least sure rows that is reviewed."""
        return self._draw("review", None)

    def intervals(self, *metrics: str, threshold: Thresholds = None) -> "Chart":
        """Values with their intervals, for each metric, model, group or class."""
        return self._draw("intervals", threshold, metrics)
