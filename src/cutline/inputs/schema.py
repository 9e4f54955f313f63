"""What each column is, and which class each of its values stands for. It is decided once, for all rows."""

from dataclasses import dataclass, field

from cutline.inputs.binary import Classes, two_classes
from cutline.inputs.classes import decorated_answers, judge_unmatched, match_predictions, read_truth
from cutline.inputs.costs import RowCost
from cutline.inputs.groups import Grouping
from cutline.inputs.kinds import check_options, decide_task, reversed_scores
from cutline.inputs.labels import Label, Matcher
from cutline.inputs.metadata import Metadata
from cutline.inputs.multiclass import index_findings, many_classes
from cutline.inputs.profile import ColumnProfile
from cutline.inputs.request import TRUTH, Key, ModelKind, Request, Task


@dataclass(frozen=True)
class Schema:
    task: Task
    kinds: dict[str, ModelKind]
    # The models whose lower scores mean positive.
    reversed: frozenset[str] = frozenset()
    logits: bool | None = None
    # Of two classes the negative comes first, and is None for "everything else".
    labels: tuple[Label, ...] = (False, True)
    # Whether the labels are in the order of a scale, which weighted kappas need.
    ordered: bool = False
    # Each value's place among the labels, and one past them for no class. A value that a table lacks is missing.
    places: dict[Key, dict[Label, int]] = field(default_factory=dict)
    # For each model of probabilities, its column for each label.
    tables: dict[str, list[Key]] = field(default_factory=dict)
    grouping: Grouping = field(default_factory=Grouping)
    # Where costs vary by row, each cell's constant, and the factor of its column.
    cost_terms: tuple[tuple[float, float], ...] = ()

    def keys(self, model: str) -> list[Key]:
        """The columns that hold a model's answers."""
        return self.tables.get(model) or [Key("score" if self.kinds[model] == "scores" else "prediction", model)]


def resolve_schema(
    found: ColumnProfile, request: Request, kinds: dict[str, ModelKind], grouping: Grouping
) -> tuple[Schema, Metadata]:
    task = decide_task(kinds, found, request)
    check_options(kinds, request)
    lower = reversed_scores(kinds, request)
    predictions = [Key("prediction", name) for name, kind in kinds.items() if kind == "labels"]
    truth = read_truth(found, request, predictions)
    labels: tuple[Label, ...]
    if task == "binary":
        truth, known, findings = two_classes(truth, found, request, predictions)
        classes = Classes(known[0], known[1] if len(known) == 2 else None)
        labels, ordered = (classes.negative, classes.positive), False
        place = {label: int(label == classes.positive) for label in known}
    else:
        truth, known = many_classes(truth, found, request, predictions)
        classes, labels, findings = Classes(), tuple(known), index_findings(truth, known, request)
        ordered = request.labels is not None or not any(isinstance(label, str) for label in known)
        place = {label: index for index, label in enumerate(known)}

    places = {TRUTH: {value: place[label] for value, label in truth.label_of.items()}}
    if found.uncounted.get(TRUTH):
        matcher = Matcher(known)
        for value in found.uncounted[TRUTH] - truth.missing[TRUTH] - places[TRUTH].keys():
            if (label := matcher.find(value)) is not None or task == "binary":
                places[TRUTH][value] = place.get(label, 0)
    for key in predictions:
        matched = match_predictions(key, known, found, request, truth.missing[key])
        findings += decorated_answers(key, matched, known, found, request)
        findings += judge_unmatched(key, matched, known, found, request)
        places[key] = {value: place.get(label, len(labels)) for value, label in matched.items()}
    tables = {
        name: [Key("score", column) for column in table.columns_for(labels, request.labels is not None)]
        for name, table in request.tables.items()
    }
    terms: tuple[tuple[float, float], ...] = ()
    if request.costs is not None and request.costs.vary_by_row:
        terms = tuple(
            (own.constant, own.factor) if isinstance(own, RowCost) else (own, 0) for own in request.costs.cells
        )
    schema = Schema(task, kinds, lower, request.logits, labels, ordered, places, tables, grouping, terms)
    return schema, Metadata(classes, 0, (*findings, *grouping.findings(request)), found.origin.paths)
