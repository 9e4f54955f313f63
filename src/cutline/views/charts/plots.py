"""The `.plot` of a result."""

from typing import Any

import polars as pl

from cutline.basics.errors import InputError
from cutline.views.charts.catalogue import CHARTS, OF_METRICS, chart_name
from cutline.views.charts.figures import Figure
from cutline.views.charts.subject import Subject


class Plots:
    """Each method gives an Altair chart. Models and groups overlay, and `threshold` moves the marker.

    >>> import cutline as cl
    >>> chart = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.roc()
    >>> chart.properties(width=600, title="Our filter").width
    600
    """

    def __init__(self, result: Any) -> None:
        self._result = result

    def __repr__(self) -> str:
        return f"The charts of this {type(self._result).__name__}. Call one, such as .plot.intervals()."

    def _figure(self, chart: str, threshold: Any, metrics: tuple[str, ...] = ()) -> Figure:
        if metrics and chart not in OF_METRICS:
            raise InputError(f"Only thresholds and intervals take metrics, but {chart} was given some.")
        return CHARTS[chart](Subject(self._result, threshold), *[metrics] * bool(metrics))

    def _draw(self, chart: str, threshold: Any, metrics: tuple[str, ...] = ()) -> Any:
        from cutline.views.charts.drawing import draw

        return draw(self._figure(chart, threshold, metrics))

    def table(self, chart: str, *metrics: str, threshold: Any = None) -> pl.DataFrame:
        """The numbers that a chart draws.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1], [0.8, 0.6, 0.4]).plot.table("roc").select("threshold", "fpr", "tpr").rows()
        [(inf, 0.0, 0.0), (0.7, 0.0, 0.5), (0.5, 1.0, 0.5), (0.4, 1.0, 1.0)]
        """
        return self._figure(chart_name(chart), threshold, metrics).table

    def confusion(self, *, rates: bool = False, threshold: Any = None) -> Any:
        """The matrix in counts, or as `rates` within each actual class.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).plot.confusion(rates=True).title.text
        'Confusion matrix'
        """
        return self._draw("confusion_rates" if rates else "confusion", threshold)

    def roc(self, *, log: bool = False, threshold: Any = None) -> Any:
        """The ROC curve with its hull and band. `log` spreads out the low false positive rates.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.roc(log=True).title.text
        'ROC curve'
        """
        return self._draw("roc_log" if log else "roc", threshold)

    def precision_recall(self, *, threshold: Any = None) -> Any:
        """Precision against recall, at the result's prevalence.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.precision_recall().title.text
        'Precision and recall'
        """
        return self._draw("precision_recall", threshold)

    def thresholds(self, *metrics: str, threshold: Any = None) -> Any:
        """Metrics against the threshold: several for one model, or one for several.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.thresholds("f2").title.text
        'f2 against the threshold'
        """
        return self._draw("thresholds", threshold, metrics)

    def cost(self, *, threshold: Any = None) -> Any:
        """The expected cost against the threshold. It needs costs.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0], [0.8, 0.6], costs=cl.Costs(fp=20, fn=1)).plot.cost().title.text
        'Cost against the threshold'
        """
        return self._draw("cost", threshold)

    def scores(self, *, threshold: Any = None) -> Any:
        """A histogram of the scores for each class.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.scores().title.text
        'Scores by class'
        """
        return self._draw("scores", threshold)

    def prevalence(self, *, threshold: Any = None) -> Any:
        """What a flag is worth where positives are rarer or commoner.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.prevalence().title.text
        'Precision against prevalence'
        """
        return self._draw("prevalence", threshold)

    def cost_curve(self, *, threshold: Any = None) -> Any:
        """The least cost for any costs and prevalence.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.cost_curve().title.text
        'Cost curve'
        """
        return self._draw("cost_curve", threshold)

    def net_benefit(self, *, threshold: Any = None) -> Any:
        """The decision curve, beside flagging everything and flagging nothing.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.net_benefit().title.text
        'Net benefit'
        """
        return self._draw("net_benefit", threshold)

    def lift(self, *, threshold: Any = None) -> Any:
        """How much richer in positives the flagged cases are, against the share flagged.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.lift().title.text
        'Lift'
        """
        return self._draw("lift", threshold)

    def gain(self, *, threshold: Any = None) -> Any:
        """The share of positives caught, against the share of cases flagged.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.gain().title.text
        'Gain'
        """
        return self._draw("gain", threshold)

    def calibration(self) -> Any:
        """The isotonic reliability curve with its band.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.calibration().title.text
        'Calibration'
        """
        return self._draw("calibration", None)

    def intervals(self, *metrics: str, threshold: Any = None) -> Any:
        """Values with their intervals, for each metric, model, group or class.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).plot.intervals("auc", "recall").title.text
        'Metrics'
        """
        return self._draw("intervals", threshold, metrics)
