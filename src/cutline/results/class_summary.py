"""The tables and the JSON object of a classifier of many classes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from cutline.counts.contingency import PREDICTED
from cutline.inference.class_matrix import ClassInference
from cutline.inference.estimate import json_number
from cutline.inputs.request import TRUTH
from cutline.metrics.record import Metric
from cutline.results.base import SCHEMA, json_label, whole

if TYPE_CHECKING:
    from cutline.results.classes import EachClass
    from cutline.results.multiclass import Multiclass

NO_CLASS = "(no class)"


def class_names(labels: tuple[Any, ...]) -> list[str]:
    """As text. Should two read alike, such as 1 and "1", the later one gets a mark."""
    names: dict[str, None] = {}
    for name in map(str, labels):
        while name in names:
            name += "*"
        names[name] = None
    return list(names)


def _label_column(labels: list[Any]) -> pl.Series:
    same_kind = len(set(map(type, labels))) == 1 and isinstance(labels[0], str | float | bool)
    small = all(type(label) is int and abs(label) < 2**63 for label in labels)
    return pl.Series(labels if same_kind or small else class_names(tuple(labels)))


def labelled(evidence: ClassInference, places: Any) -> pl.Series:
    """The labels at `places`, with null for no class."""
    return _label_column(list(evidence.population.labels)).extend_constant(None, 1).gather(places)


def class_table(evidence: ClassInference, each: "EachClass", metrics: Mapping[str, Metric]) -> pl.DataFrame:
    columns: dict[str, Any] = {
        "class": labelled(evidence, np.arange(len(each))),
        "rows": each.table.by_class("cases")[0].astype(np.int64),
        "predicted": each.table.flagged_cases.astype(np.int64),
    }
    for name, metric in metrics.items():
        columns |= zip((name, f"{name}_low", f"{name}_high"), each.intervals(metric), strict=True)
    return pl.DataFrame(columns)


def confused_table(evidence: ClassInference, most: int) -> pl.DataFrame:
    cells = evidence.cells.only(TRUTH, PREDICTED)
    class_mass = cells.by_class("weight", len(evidence.population))
    wrong = cells.take(cells.keys[TRUTH] != cells.keys[PREDICTED])
    worst = wrong.take(np.argsort(-wrong["weight"], kind="stable")[:most])
    columns = {"actual": labelled(evidence, worst.keys[TRUTH]), "predicted": labelled(evidence, worst.keys[PREDICTED])}
    share = worst["weight"] / class_mass[worst.keys[TRUTH]]
    return pl.DataFrame(columns | {"rows": worst["cases"].astype(np.int64), "share": share})


def summary(result: "Multiclass") -> dict[str, Any]:
    evidence, population = result._evidence, result._evidence.population
    baseline = evidence.baseline
    trivial = {"label": json_label(baseline.commonest), "accuracy": baseline.accuracy, "p_value": evidence.accuracy_p()}
    priced = {}
    if population.costs is not None:
        trivial |= {"cheapest_label": json_label(baseline.cheapest), "expected_cost": baseline.cost}
        priced["costs"] = population.costs[:, :-1].tolist()
    if result._cheapest_cost is not None:
        priced["cheapest"] = {"expected_cost": result._cheapest_cost.to_dict()}
    return {
        "schema": SCHEMA,
        "rows": whole(evidence.cells["cases"].sum()),
        "dropped": result.dropped,
        "labels": [json_label(label) for label in population.labels],
        "sample_priors": evidence.shares.tolist(),
        "priors": list(result.priors.values()),
        "confidence_level": evidence.scenario.confidence_level,
        "matrix": result.matrix.tolist(),
        "unmatched": result.unmatched.tolist(),
        "metrics": {name: estimate.to_dict() for name, estimate in result._estimates().items()},
        "baseline": {name: json_number(fact) for name, fact in trivial.items()},
        **priced,
        "most_confused": [
            row | {side: json_label(row[side]) for side in ("actual", "predicted")}
            for row in result.most_confused().to_dicts()
        ],
        "classes": {name: result._each.to_dict(place) for place, name in enumerate(class_names(population.labels))},
        "findings": [finding.to_dict() for finding in result.findings],
    }
