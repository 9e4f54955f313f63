"""Every chart by its name."""

from collections.abc import Callable, Sequence
from functools import partial

from cutline.basics.errors import InputError
from cutline.basics.wording import listed, nearest, quoted
from cutline.render.figures import Curves
from cutline.summaries.charts import populations, scores, tradeoffs
from cutline.summaries.charts.subject import Subject

# Each takes a `Subject`.
CURVES: dict[str, Callable[..., Curves]] = {
    "roc": tradeoffs.roc,
    "roc_log": partial(tradeoffs.roc, log=True),
    "precision_recall": tradeoffs.precision_recall,
    "thresholds": scores.thresholds,
    "cost": scores.cost,
    "scores": scores.distributions,
    "prevalence": populations.prevalence,
    "cost_curve": populations.cost_curve,
    "net_benefit": populations.net_benefit,
    "lift": tradeoffs.lift,
    "gain": tradeoffs.gain,
    "calibration": scores.calibration,
}
CHARTS = ("confusion", "confusion_rates", *CURVES, "review", "intervals", "timeline")
# What each takes after its name: metrics, "hull", or a range of risks.
_WITH_SETTINGS = ("thresholds", "intervals", "roc", "roc_log", "net_benefit")


def check_settings(chart: str, settings: Sequence[str]) -> None:
    if settings and chart not in _WITH_SETTINGS:
        raise InputError(f"The chart {chart} takes no metrics or other settings, but was given some.")


def curves_of(chart: str, subject: Subject, settings: Sequence[str]) -> Curves:
    check_settings(chart, settings)
    return CURVES[chart](subject, settings) if settings else CURVES[chart](subject)


def chart_name(typed: object) -> str:
    name = str(typed).strip().lower().replace("-", "_")
    if name not in CHARTS:
        hint = nearest(name, CHARTS, 1) or f" The charts are {listed(CHARTS, len(CHARTS))}."
        raise InputError(f"There is no chart {quoted(typed)}.{hint}")
    return name


def chart_request(typed: object) -> tuple[str, list[str]]:
    """The name, and the settings that follow a colon."""
    name, _, settings = str(typed).partition(":")
    return chart_name(name), [word.strip() for word in settings.split(",") if word.strip()]
