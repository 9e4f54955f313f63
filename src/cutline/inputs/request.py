"""What the user asked to evaluate: which column plays which role, and how to read the labels."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.wording import printable, quoted
from cutline.inputs.costs import CELLS, Costs, RowCost

Role = Literal["truth", "prediction", "group", "score", "weight", "frequency", "cost", "cluster", "stratum"]
LABEL_ROLES = ("truth", "prediction", "group")
IDENTITY_ROLES = ("cluster", "stratum")


class Key(NamedTuple):
    role: Role
    name: str = ""


TRUTH, WEIGHT, FREQUENCY, CLUSTER = Key("truth"), Key("weight"), Key("frequency"), Key("cluster")
STRATUM = Key("stratum")
_ARGUMENTS = {
    "stratum": "strata",
    "truth": "y_true",
    "prediction": "y_pred",
    "score": "y_score",
    "group": "by",
    "weight": "sample_weight",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Request:
    """A column is given by its values or, with `data=`, by its name."""

    truth: Any
    scores: Mapping[str, Any] = field(default_factory=dict)
    predictions: Mapping[str, Any] = field(default_factory=dict)
    by: Mapping[str, Any] = field(default_factory=dict)
    sample_weight: Any = None
    frequency: Any = None
    cluster: Any = None
    strata: object = None
    logits: bool | None = None
    costs: Costs | None = None
    reversed_scores: frozenset[str] = frozenset()
    pos_label: Any = None
    labels: Any = None
    label_map: Mapping[Any, Any] | None = None
    unmatched: str = "error"
    one_vs_rest: bool = False
    drop_missing: bool = False
    missing: Any = None
    labelled: bool = True

    def __post_init__(self) -> None:
        if self.unmatched not in ("error", "wrong"):
            raise InputError(f"unmatched must be 'error' or 'wrong', but is {quoted(self.unmatched)}.")
        if not isinstance(self.label_map, Mapping | None):
            raise InputError("label_map must be a dictionary, such as {'Spam.': 'spam'}.")
        if not isinstance(self.pos_label, str) and isinstance(self.pos_label, Iterable):
            raise InputError(f"pos_label must be one label, but is {quoted(self.pos_label)}.")
        object.__setattr__(self, "pos_label", _plain(self.pos_label))
        for name in ("labels", "missing"):
            if (given := getattr(self, name)) is not None:
                many = isinstance(given, Iterable) and not isinstance(given, str)
                object.__setattr__(self, name, [_plain(label) for label in (given if many else [given])])

    def columns(self) -> dict[Key, Any]:
        columns = {TRUTH: self.truth} if self.labelled else {}
        columns |= {Key("score", name): column for name, column in self.scores.items()}
        columns |= {Key("prediction", name): column for name, column in self.predictions.items()}
        columns |= {Key("group", name): column for name, column in self.by.items()}
        optional = {WEIGHT: self.sample_weight, FREQUENCY: self.frequency, CLUSTER: self.cluster, STRATUM: self.strata}
        columns |= {key: column for key, column in optional.items() if column is not None}
        for cell, cost in zip(CELLS, self.costs.cells if self.costs else (), strict=False):
            if isinstance(cost, RowCost):
                columns[Key("cost", cell)] = cost.column
        return columns

    def titles(self) -> dict[Key, str]:
        """How messages name each column."""
        return {key: _title(key, column) for key, column in self.columns().items()}


def _title(key: Key, column: Any) -> str:
    if isinstance(column, str):
        return f"Column {quoted(column)}"
    if key.role == "cost":
        return f"The cost {key.name}"
    if key.role == "score" and re.fullmatch("(.+ )?column [0-9]+", key.name):
        return f"y_pred {printable(key.name)}"
    argument = _ARGUMENTS.get(key.role, key.role)
    return f"{argument} {quoted(key.name)}" if key.name else argument


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label
