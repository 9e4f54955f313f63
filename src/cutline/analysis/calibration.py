"""What is measured of a model's calibration."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from cutline.analysis import frames
from cutline.analysis.binary import ScoredModel
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.inference import calibration
from cutline.inference.estimate import Estimate
from cutline.inference.guesses import NO_LABELS
from cutline.metrics.probability import brier, calibration_intercept, calibration_slope
from cutline.metrics.record import Metric, of_kind

_CURVE = ("probability_from", "probability_to", "observed", "low", "high", "share")
_PARTS = ("miscalibration", "discrimination", "uncertainty")
_LINE = {"slope": calibration_slope, "intercept": calibration_intercept}


@dataclass(frozen=True, eq=False)
class Reliability:
    model: ScoredModel

    def __post_init__(self) -> None:
        vars(self)["model"] = self.model.as_probabilities

    @property
    def reason(self) -> str | None:
        """Why it is undefined, if it is."""
        return self.model.scores.reason(brier) or (NO_LABELS if self.model.has_guesses else None)

    @lazy
    def _curve(self) -> dict[str, Array]:
        return {} if self.reason else calibration.reliability(self.model.scores)

    def curve(self) -> pl.DataFrame:
        return frames.of_columns(self._curve or None, schema=dict.fromkeys(_CURVE, pl.Float64))

    def decomposition(self) -> dict[str, float]:
        if self.reason:
            return dict.fromkeys(_PARTS, math.nan)
        return calibration.decomposition(self.model.scores, self._curve)

    @lazy
    def _line(self) -> dict[str, Estimate]:
        if reason := self.reason:
            return dict.fromkeys(_LINE, Estimate.undefined(reason, self.model.scenario.confidence_level))
        return {name: self.model.interval(metric) for name, metric in _LINE.items()}

    @property
    def left_out(self) -> tuple[Finding, ...]:
        return () if self.reason else self.model.left_out(_LINE.values())

    def _metric(self, name: str) -> Metric:
        metric = self.model.lookup(name)
        if metric.kind != "probability":
            raise InputError(f"{metric.name} is not a measure of calibration. Ask the evaluation for it.")
        return metric

    def measure(self, name: str) -> Callable[[], float]:
        return (lambda: self._line[name].value) if name in _LINE else partial(self.model.value, self._metric(name))

    def interval(self, name: str) -> Estimate:
        return self._line[name] if name in _LINE else self.model.interval(self._metric(name))

    def estimates(self) -> dict[str, Estimate]:
        return {metric.name: self.model.interval(metric) for metric in of_kind("probability")} | self._line
