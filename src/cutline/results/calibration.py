"""Whether a model's probabilities can be taken at face value."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import polars as pl

from cutline.analysis.calibration import Reliability
from cutline.analysis.class_calibration import ClassReliability
from cutline.basics.lazy import lazy
from cutline.inference.estimate import Estimate
from cutline.results.base import Measured, Result, estimates_table
from cutline.summaries.calibration import CalibrationReport, CalibrationSummary
from cutline.summaries.class_calibration import ClassCalibrationSummary


class Calibration(Measured):
    """A `verdict`; `brier`, `log_loss`, `ece`, `slope` and `intercept`; the reliability `curve`; a `decomposition`.

    >>> import cutline as cl
    >>> calibration = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).calibration()
    >>> calibration.verdict, round(calibration.brier, 3)
    ('unproven', 0.2)
    """

    _reliability: Reliability
    _evaluation: Result
    _reported: bool
    brier: float
    log_loss: float
    ece: float
    # Of the truth on the scores' log-odds. Below 1, the probabilities are too extreme.
    slope: float
    # With the slope held at 1. Below 0, the probabilities are too high on the whole.
    intercept: float

    def __init__(self, reliability: Reliability, evaluation: Result, reported: bool = False) -> None:
        self._set(_reliability=reliability, _evaluation=evaluation, _reported=reported)

    @lazy
    def overview(self) -> CalibrationSummary:
        if self._reported:
            return CalibrationReport(self._reliability, self._evaluation.as_reported().overview)
        return CalibrationSummary(self._reliability)

    @property
    def paths(self) -> tuple[Path, ...]:
        return self._evaluation.paths

    def as_reported(self) -> Result:
        return Calibration(self._reliability, self._evaluation, reported=True)

    def _measure(self, name: str) -> Callable[[], float]:
        return self._reliability.measure(name)

    def __getitem__(self, name: str) -> float:
        return self._measure(name)()

    @property
    def reason(self) -> str | None:
        """Why calibration is undefined, if it is."""
        return self._reliability.reason

    @property
    def verdict(self) -> Literal["calibrated", "miscalibrated", "unproven"] | None:
        """Either needs proof. None if the scores are no probabilities."""
        return None if self.reason else self._reliability.model.calibration.status

    @property
    def decomposition(self) -> dict[str, float]:
        """The Brier score is the miscalibration, less the discrimination, plus the uncertainty."""
        return self._reliability.decomposition()

    def curve(self) -> pl.DataFrame:
        """The isotonic (CORP) reliability curve: for each range of scores, the `observed` share and its band.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).calibration().curve()["observed"].max()
        1.0
        """
        return self._reliability.curve()

    def interval(self, name: str) -> Estimate:
        """Of a metric of probabilities, the "slope" or the "intercept".

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).calibration().interval("ece").low
        0.0
        """
        return self._reliability.interval(name)

    def table(self) -> pl.DataFrame:
        return estimates_table(self._reliability.estimates())


class ClassCalibration(Calibration):
    """Of the top probability, as the chance that the answer is right. `classes` has each class's against the rest."""

    _reliability: ClassReliability

    @lazy
    def overview(self) -> CalibrationSummary:
        return ClassCalibrationSummary(self._reliability)

    @property
    def classes(self) -> pl.DataFrame:
        """A row for each: its `verdict`, and its `ece`, `slope` and `intercept` with their intervals."""
        return self._reliability.classes.clone()
