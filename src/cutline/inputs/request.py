"""What the user asked to evaluate: which column plays which role, and how to read the labels."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.wording import nearest, printable, quoted
from cutline.inputs.answers import LabelMap
from cutline.inputs.costs import CELLS, Costs, RowCost
from cutline.inputs.labels import Label, as_labels
from cutline.inputs.probabilities import Probabilities, holds_probabilities
from cutline.inputs.times import Calendar

Task = Literal["binary", "multiclass", "multilabel"]
# The last two have a column for each class or label: of scores, or of decisions.
ModelKind = Literal["scores", "labels", "probabilities", "indicators"]
Role = Literal[
    "truth",
    "prediction",
    # A list of labels in each row.
    "labels",
    "group",
    "time",
    "score",
    # Of two columns of scores, the first, until it is known which is the positive class's.
    "complement",
    "weight",
    "frequency",
    "cost",
    "value",
    "cluster",
    "stratum",
    "judge",
    "labelling",
]
LABEL_ROLES = ("truth", "prediction", "labels", "group", "time")
IDENTITY_ROLES = ("cluster", "stratum")
# To lack one of these is one more kind of value, and drops no row.
OPTIONAL_ROLES = ("group", "judge")


class Key(NamedTuple):
    role: Role
    name: str = ""


TRUTH, WEIGHT, FREQUENCY, VALUE = Key("truth"), Key("weight"), Key("frequency"), Key("value")
CLUSTER, STRATUM, JUDGE, TIME = Key("cluster"), Key("stratum"), Key("judge"), Key("time")
# Made from partly labelled rows: the share of a row's stratum that has a label, and whether its class is a guess.
DRAWN, GUESSED = Key("labelling", "drawn"), Key("labelling", "guessed")
_ARGUMENTS = {
    "truth": "y_true",
    "prediction": "y_pred",
    "score": "y_score",
    "group": "by",
    "weight": "sample_weight",
    "stratum": "strata",
}


@dataclass(kw_only=True, eq=False)
class Request:
    """A column is given by its values or, with `data`, by its name. A single model has the name ""."""

    truth: Any
    models: Mapping[str, object] = field(default_factory=dict)
    # Whether the models' columns are predicted labels. For this and the task, None lets the values decide.
    predicted: bool | None = None
    task: Task | None = None
    # Whether predicted labels of two classes, of which neither is positive by custom or by name, count as many.
    named_pair_is_multiclass: bool = False
    by: Mapping[str, object] = field(default_factory=dict)
    # For each of `by`, where to cut it into ranges, if a policy has settled that.
    edges: Sequence[Sequence[float]] = ()
    lower_is_positive: bool | Iterable[str] | None = False
    costs: Costs | None = None
    sample_weight: object = None
    frequency: object = None
    value: object = None
    cluster: Any = None
    strata: object = None
    partly_labelled: bool = False
    judge: object = None
    time: object = None
    calendar: Calendar = field(default_factory=Calendar)
    pos_label: Label = None
    labels: Any = None
    label_map: LabelMap | None = None
    unmatched: str = "error"
    one_vs_rest: bool = False
    drop_missing: bool = False
    missing: Any = None
    logits: bool | None = None
    data: object = None
    # More columns, for the rows that have the same values in the columns `on`.
    join: object = None
    on: Any = None
    sheet: str | None = None
    encoding: str | None = None
    # False for scores that have no truth.
    labelled: bool = True
    # Whether scores may come as two columns, or hold markers. Both take `settle_scores`.
    settles_scores: bool = False

    def __post_init__(self) -> None:
        if self.unmatched not in ("error", "wrong", "abstain"):
            raise InputError(f"unmatched must be 'error', 'wrong' or 'abstain', but is {quoted(self.unmatched)}.")
        if self.label_map is not None and not isinstance(self.label_map, Mapping) and not callable(self.label_map):
            raise InputError("label_map must be a dictionary, such as {'junk': 'spam'}, or a function.")
        if (self.join is None) != (self.on is None) or (self.join is not None and self.data is None):
            raise InputError(f"{option('join')} and {option('on')} go together, and add columns to those of the data.")
        if self.pos_label is not None:
            if not isinstance(self.pos_label, str) and np.iterable(self.pos_label):
                raise InputError(f"pos_label must be one label, but is {quoted(self.pos_label)}.")
            [self.pos_label] = as_labels(self.pos_label)
        self.labels = None if self.labels is None else as_labels(self.labels)
        self.missing = None if self.missing is None else as_labels(self.missing)
        self.tables = self._tables()
        if self.tables:
            self.task, self.models = "multiclass", {**self.models, **self.tables}
        self._check_task()

    def _tables(self) -> dict[str, Probabilities]:
        if self.task == "binary" or (self.task is None and self.predicted is not None):
            return {}
        with_data = self.data is not None
        return {
            name: Probabilities.of(model, name)
            for name, model in self.models.items()
            if holds_probabilities(model, with_data)
        }

    def _check_task(self) -> None:
        if self.logits is not None and not isinstance(self.logits, bool | np.bool_):
            raise InputError(f"logits must be True or False, but is {quoted(self.logits)}.")
        if self.task != "multiclass":
            if self.pos_label is not None or self.one_vs_rest or self.costs is not None or self.value is not None:
                self.task = "binary"
        elif self.value is not None:
            raise InputError(f"{option('value')} is for two classes, and this is an evaluation of many.")
        elif self.pos_label is not None or self.one_vs_rest:
            raise InputError(
                f"{option('one_vs_rest' if self.pos_label is None else 'pos_label')} is for two classes, and this is "
                "an evaluation of many. Leave it out: each class is shown against the rest."
            )

    @lazy
    def reversed(self) -> frozenset[str]:
        """The models whose lower scores mean positive."""
        given = self.lower_is_positive
        if given is False or not isinstance(given, Iterable):
            return frozenset(self.models if given else ())
        if isinstance(given, Mapping):
            given = [name for name, lower in given.items() if lower]
        names = frozenset([given] if isinstance(given, str) else map(str, given))
        if unknown := sorted(names - self.models.keys()):
            raise InputError(
                f"{spelled('lower_is_positive', '--lower-is-positive-for')} names {quoted(unknown[0])}, "
                f"which is not a model with scores.{nearest(unknown[0], self.models)}"
            )
        return names

    @property
    def undecided(self) -> bool:
        """Whether only its values can tell a model's scores from its labels. Until then it is read as both."""
        return self.predicted is None and self.task != "multiclass"

    @property
    def keeps_unlabelled(self) -> bool:
        """Dropping a row from a stratum would take its weight along, so the stratum's other rows stand in for it."""
        return self.partly_labelled or (self.drop_missing and self.strata is not None)

    @lazy
    def columns(self) -> dict[Key, object]:
        columns = {TRUTH: self.truth} if self.labelled else {}
        for name, model in self.models.items():
            if name in self.tables:
                columns |= {Key("score", own): column for own, column in self.tables[name].columns.items()}
                continue
            as_labels = self.predicted or self.task == "multiclass"
            if not as_labels:
                columns[Key("score", name)] = model
            if as_labels or self.undecided:
                columns[Key("prediction", name)] = model
        return columns | self.row_columns

    @lazy
    def row_columns(self) -> dict[Key, object]:
        """Those beside the truth and the models."""
        columns = {Key("group", name): column for name, column in self.by.items()}
        optional = {WEIGHT: self.sample_weight, FREQUENCY: self.frequency, CLUSTER: self.cluster, STRATUM: self.strata}
        optional |= {JUDGE: self.judge, TIME: self.time, VALUE: self.value}
        columns |= {key: column for key, column in optional.items() if column is not None}
        for cell, cost in zip(CELLS, self.costs.cells, strict=True) if self.costs else ():
            if isinstance(cost, RowCost):
                columns[Key("cost", cell)] = cost.column
        return columns

    @property
    def patterns(self) -> list[str]:
        return [table.pattern for table in self.tables.values() if table.pattern is not None]

    def matched(self, names: Sequence[Hashable]) -> Self:
        """With each pattern replaced by the columns that it matches."""
        tables = {model: table.matched(names, model) for model, table in self.tables.items()}
        return replace(self, models={**self.models, **tables})

    def title(self, key: Key) -> str:
        """How messages name a column."""
        if isinstance(column := self.columns[key], str):
            return f"Column {quoted(column)}"
        if key.role == "cost":
            return f"The cost {key.name}"
        if key.role == "score" and self.tables:
            return f"y_pred {printable(key.name)}"
        argument = _ARGUMENTS.get(key.role, key.role)
        return f"{argument} {quoted(key.name)}" if key.name else argument
