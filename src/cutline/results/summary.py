"""The JSON object of one binary classifier."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from cutline.basics.arrays import ratio
from cutline.basics.finding import Finding
from cutline.decisions.baseline import Baseline
from cutline.inference.estimate import Estimate, json_number
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import CELLS
from cutline.metrics.record import Metric, of_kind
from cutline.metrics.threshold import expected_cost
from cutline.results.base import SCHEMA, Measured, Metadata, json_label, whole


class OfTwoClasses(Measured):
    """What a matrix and an evaluation both know of their rows."""

    @property
    @abstractmethod
    def _baseline(self) -> Baseline: ...

    @property
    def prevalence(self) -> float:
        """The share of positives that the metrics are stated for."""
        return self._baseline.scenario.prevalence or sample_prevalence(self._baseline)

    @property
    def dropped(self) -> int:
        """How many rows were left out for a missing value."""
        return self._about.dropped


def threshold_metrics(setting: Scenario) -> list[Metric]:
    return [metric for metric in of_kind("threshold") if metric is not expected_cost or setting.costs is not None]


def sample_prevalence(baseline: Baseline) -> float:
    mass = baseline.nothing.by_class("weight")
    return float(ratio(mass[0], mass.sum()))


def summary(
    about: Metadata,
    baseline: Baseline,
    threshold: float | None,
    matrix: MatrixInference | None,
    estimates: Mapping[str, Estimate],
    findings: Iterable[Finding],
) -> dict[str, Any]:
    setting, (positives, negatives) = baseline.scenario, baseline.nothing.by_class("cases")
    facts = {
        "schema": SCHEMA,
        "rows": whole(positives + negatives),
        "positives": whole(positives),
        "negatives": whole(negatives),
        "dropped": about.dropped,
        "positive_label": json_label(about.classes.positive),
        "negative_label": json_label(about.classes.negative),
        "sample_prevalence": json_number(sample_prevalence(baseline)),
        "prevalence": json_number(setting.prevalence or sample_prevalence(baseline)),
        "confidence_level": setting.confidence_level,
        "threshold": json_number(threshold),
        "confusion": None if matrix is None else dict(zip(CELLS, map(whole, matrix.table["weight"]), strict=True)),
        "metrics": {name: estimate.to_dict() for name, estimate in estimates.items()},
        "baseline": _baseline(baseline, matrix),
        "findings": [finding.to_dict() for finding in findings],
    }
    if setting.costs is not None:
        facts["costs"] = setting.costs.to_dict()
    if setting.prevalence_estimate is not None:
        facts["prevalence_estimate"] = setting.prevalence_estimate.to_dict()
    return facts


def _baseline(baseline: Baseline, matrix: MatrixInference | None) -> dict[str, Any]:
    facts = {"accuracy": baseline.accuracy, "p_value": None if matrix is None else baseline.accuracy_p(matrix)}
    if baseline.scenario.costs is not None:
        facts["expected_cost"] = baseline.cost
        facts["savings"] = None if matrix is None else baseline.saved(float(matrix.value(expected_cost)))
    values = {metric.name: baseline.values(metric) for metric in threshold_metrics(baseline.scenario)}
    rules = {
        rule: {name: json_number(both[index]) for name, both in values.items()}
        for index, rule in enumerate(("flag_nothing", "flag_everything"))
    }
    return {name: json_number(fact) for name, fact in facts.items()} | rules
