"""Whether a model's probabilities can be taken at face value."""

import math
from functools import cached_property
from typing import Any

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.inference import calibration
from cutline.inference.estimate import Estimate, json_number
from cutline.inference.scores import ScoreInference
from cutline.metrics.names import lookup
from cutline.metrics.probability import brier
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Metric, of_kind
from cutline.results.base import SCHEMA, Measured, Metadata, estimates_table
from cutline.results.findings import of_probabilities

_CURVE = ("probability_from", "probability_to", "observed", "low", "high", "share")
_PARTS = ("miscalibration", "discrimination", "uncertainty")


class Calibration(Measured):
    """`brier`, `log_loss` and `ece`; the reliability `curve`; its `decomposition`; the `slope` and `intercept`.

    >>> import cutline as cl
    >>> calibration = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).calibration()
    >>> round(calibration.brier, 3), calibration.curve()["observed"].unique().sort().to_list()
    (0.2, [0.0, 0.5, 1.0])
    """

    _kinds = ("probability",)
    _scores: ScoreInference
    _about: Metadata

    def __init__(self, scores: ScoreInference, about: Metadata) -> None:
        self._set(_scores=scores, _about=about)

    def _evidence_for(self, metric: Metric) -> ScoreInference:
        if metric.kind != "probability":
            raise InputError(f"{metric.name} is not a measure of calibration. Ask the evaluation for it.")
        return self._scores

    @property
    def reason(self) -> str | None:
        """Why calibration is undefined, if it is."""
        return self._scores.reason(brier) or None

    @cached_property
    def _curve(self) -> dict[str, Any]:
        return {} if self.reason else calibration.reliability(self._scores)

    def curve(self) -> pl.DataFrame:
        """The isotonic (CORP) reliability curve: for each range of scores, the `observed` share and its band.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).calibration().curve()["observed"].max()
        1.0
        """
        return pl.DataFrame(self._curve or None, schema=dict.fromkeys(_CURVE, pl.Float64))

    @property
    def decomposition(self) -> dict[str, float]:
        """The Brier score is the miscalibration, less the discrimination, plus the uncertainty."""
        return dict.fromkeys(_PARTS, math.nan) if self.reason else calibration.decomposition(self._scores, self._curve)

    @cached_property
    def _line(self) -> dict[str, Estimate]:
        reason = self.reason or self._scores.reason(roc_auc)
        undefined = Estimate.undefined(reason, self._scores.scenario.confidence_level)
        return {
            name: undefined if reason else calibration.logistic_line(self._scores, name == "slope")
            for name in ("slope", "intercept")
        }

    @property
    def slope(self) -> float:
        """Of the truth on the scores' log-odds. Below 1, the probabilities are too extreme."""
        return self._line["slope"].value

    @property
    def intercept(self) -> float:
        """With the slope held at 1. Below 0, the probabilities are too high on the whole."""
        return self._line["intercept"].value

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(of_probabilities(self._scores))

    def interval(self, name: str) -> Estimate:
        """Of a metric of probabilities, the "slope" or the "intercept".

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).calibration().interval("ece").low
        0.0
        """
        return (
            self._line[name]
            if name in ("slope", "intercept")
            else self._evidence_for(lookup(name)).interval(lookup(name))
        )

    def _estimates(self) -> dict[str, Estimate]:
        return {metric.name: self.interval(metric.name) for metric in of_kind("probability")} | self._line

    def table(self) -> pl.DataFrame:
        return estimates_table(self._estimates())

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "metrics": {name: estimate.to_dict() for name, estimate in self._estimates().items()},
            "decomposition": {name: json_number(part) for name, part in self.decomposition.items()},
            "curve": self.curve().fill_nan(None).to_dicts(),
            "findings": [finding.to_dict() for finding in self.findings],
        }
