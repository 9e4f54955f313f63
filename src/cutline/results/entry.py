"""The calls that take rows: validate them, count them, and hand back a result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.typed import number
from cutline.basics.wording import nearest, quoted
from cutline.counts.sample import MemorySample, Sample
from cutline.counts.scored import Scored
from cutline.engines.prepare import Prepared, prepare
from cutline.inputs.batch import column_names
from cutline.inputs.costs import Costs
from cutline.inputs.kinds import holds_decisions
from cutline.inputs.request import Request
from cutline.inputs.sources import names_files
from cutline.results.base import About
from cutline.results.comparison import Comparison, Thresholds
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.pairing import Model, Pairing
from cutline.results.slices import Slices
from cutline.uncertainty.estimate import Estimate
from cutline.uncertainty.setting import Setting


class Options(TypedDict, total=False):
    """The keyword options that every call on rows takes. `evaluate` describes them."""

    data: Any
    sheet: str | None
    pos_label: Any
    one_vs_rest: bool
    labels: Sequence[Any] | None
    label_map: Mapping[Any, Any] | None
    unmatched: str
    drop_missing: bool
    missing: Any
    sample_weight: Any
    frequency: Any
    cluster: Any
    prevalence: float | Estimate | None
    costs: Costs | None
    confidence_level: float
    random_state: int


_OF_SETTING = ("prevalence", "costs", "confidence_level", "random_state")
_KNOWN = Options.__optional_keys__


def evaluate(
    y_true: Any,
    y_score: Any,
    *,
    lower_is_positive: bool = False,
    threshold: float | None = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Evaluate a model's scores against the truth.

    Args:
        y_true, y_score: Lists, NumPy arrays, or pandas, Polars or Arrow columns. With `data`, column names.
        data: A data frame, a lazy frame, or the path of a file, a glob or a folder. `sheet` picks from a workbook.
        pos_label: The class that you are looking for. It may be left out for booleans, 0/1 and -1/1.
        one_vs_rest: Count every other class as negative.
        lower_is_positive: Flag the scores at or below a threshold, not at or above it.
        threshold: The one that summaries show. Without it they assume 0.5 if all scores lie in [0, 1].
        prevalence: The share of positives in the population that matters, if it is not this sample's.
        costs: What each outcome costs: see `Costs`.
        frequency: How many observed cases each row stands for. Never use it for a down-sampled class, which
            would claim cases that nobody saw: use `prevalence` or `sample_weight`.
        sample_weight: A sampling weight or an importance. Its scale does not matter.
        cluster: Names rows that are not independent, such as those of one patient.
        drop_missing: Leave out the rows with a missing value. `missing` names text labels that mean missing.
        confidence_level: Of intervals and guarantees; 0.95 by default. `random_state` seeds the bootstraps.

    >>> import cutline as cl
    >>> ev = cl.evaluate(["fraud", "ok", "fraud", "ok", "ok"], [0.9, 0.2, 0.6, 0.7, 0.1], pos_label="fraud")
    >>> round(ev.roc_auc, 4)
    0.8333
    """
    call = _Call(y_true, {"": y_score}, {}, options, lower_is_positive)
    return call.evaluation(call.prepared.sample, "", threshold)


def confusion(y_true: Any, y_pred: Any, **options: Unpack[Options]) -> Confusion:
    """The confusion matrix of predicted labels. It takes the options of `evaluate`, and three for messy answers.

    Args:
        labels: The classes, if they are not just those in the truth.
        label_map: Renames predictions, such as `{"Spam.": "spam"}`.
        unmatched: "wrong" counts empty predictions, and those that name no class, as mistakes.

    >>> import cutline as cl
    >>> cm = cl.confusion(["spam", "ham", "spam"], [" SPAM", "ham", "no idea"], pos_label="spam", unmatched="wrong")
    >>> cm.tp, cm.fp, cm.fn, cm.tn
    (1, 0, 1, 1)
    """
    call = _Call(y_true, {}, {"": y_pred}, options)
    return Confusion._from_sample(call.prepared.sample, "", call.setting, call.about)


def compare(
    y_true: Any,
    models: Any = None,
    *,
    lower_is_positive: bool | Sequence[str] = False,
    threshold: Thresholds = None,
    goal: str | None = None,
    guarantee: bool = True,
    predicted: bool | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Compare classifiers on the same rows, or, given only `{name: Confusion}`, on separate ones.

    Args:
        models: Each model's scores or predicted labels by name. With `data`, a list of columns will do.
        lower_is_positive: True for all models, or the names of some.
        threshold: One for all, or one for each by name. Or give a `goal`, and each model gets its own.
        predicted: Whether the columns are predicted labels. Text, booleans and the truth's own integers are.

    >>> import cutline as cl
    >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
    >>> cmp.difference("roc_auc", "new", "old").value
    0.25
    """
    if goal is not None and threshold is not None:
        raise InputError("A goal picks each model's threshold, so give either a goal or a threshold.")
    if models is None:
        comparison = _compare_counts(y_true, options)
    else:
        columns = _by_name(models, "model")
        _check_number_of_models(len(columns))
        call = _Call.guessing(y_true, columns, predicted, options, lower_is_positive)
        sample = call.own_sample()
        comparison = Comparison({name: call.model(sample, name) for name in columns}, Pairing(sample))
    return comparison._at(threshold) if goal is None else comparison.choose(goal, guarantee=guarantee)


def slices(
    y_true: Any,
    y_score: Any,
    *,
    by: Any,
    lower_is_positive: bool = False,
    threshold: float | None = None,
    predicted: bool | None = None,
    **options: Unpack[Options],
) -> Slices:
    """Evaluate scores or predicted labels in each group, at one shared threshold.

    Args:
        by: A column. For several, a dictionary of columns, or with `data` a list of names.
        predicted: As in `compare`.

    >>> import cutline as cl
    >>> cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", None, None])[None].roc_auc
    0.0
    """
    groupings = _groupings(by, options.get("data") is not None)
    call = _Call.guessing(y_true, {"": y_score}, predicted, options, lower_is_positive, groupings)
    sample, grouping = call.own_sample(), call.prepared.reading.grouping
    of_a_group = replace(call.about, dropped=0, findings=())
    groups = {grouping.group(code): call.model(own, "", threshold, of_a_group) for code, own in sample.groups().items()}
    return Slices(groups, lambda: call.model(sample, "", threshold), " / ".join(name or "group" for name in groupings))


class _Call:
    """One call's rows, validated."""

    def __init__(
        self,
        truth: Any,
        scores: dict[str, Any],
        predictions: dict[str, Any],
        options: Options,
        lower_is_positive: bool | Sequence[str] = False,
        by: Mapping[str, Any] | None = None,
    ) -> None:
        self.setting = _setting(options)
        self.request = Request(
            truth=truth,
            scores=scores,
            predictions=predictions,
            by=by or {},
            costs=self.setting.costs,
            reversed_scores=_reversed(lower_is_positive, scores),
            **{name: value for name, value in options.items() if name not in (*_OF_SETTING, "data", "sheet")},  # type: ignore[arg-type]
        )
        self.prepared: Prepared = prepare(self.request, options.get("data"), options.get("sheet"))
        reading = self.prepared.reading
        self.about = About(reading.classes, self.prepared.dropped, reading.findings, self.prepared.paths)

    @classmethod
    def guessing(
        cls, truth: Any, columns: dict[str, Any], predicted: bool | None, options: Options, *rest: Any
    ) -> "_Call":
        """For columns that may be scores or predicted labels."""
        data = options.get("data")
        if predicted is None and names_files(data):
            try:
                return cls(truth, columns, {}, options, *rest)
            except InputError as as_scores:
                try:
                    return cls(truth, {}, columns, options, *rest)
                except InputError:
                    raise as_scores from None
        decided = {
            n for n, c in columns.items() if (holds_decisions(c, truth, data) if predicted is None else predicted)
        }
        scores = {name: column for name, column in columns.items() if name not in decided}
        return cls(
            truth,
            scores,
            {name: column for name, column in columns.items() if name in decided},
            options,
            *rest,
        )

    def own_sample(self) -> Sample:
        """One that later changes to the caller's arrays cannot reach."""
        sample = self.prepared.sample
        return sample if sample.rows is None else MemorySample(sample.rows.copy())

    def evaluation(self, sample: Sample, name: str, threshold: float | None, about: About | None = None) -> Evaluation:
        scored = Scored.of(sample, name, name in self.request.reversed_scores)
        given = None if threshold is None else number(threshold, "The threshold")
        return Evaluation(scored, self.setting, about or self.about, given)

    def model(self, sample: Sample, name: str, threshold: float | None = None, about: About | None = None) -> Model:
        if name in self.request.predictions:
            return Confusion._from_sample(sample, name, self.setting, about or self.about)
        return self.evaluation(sample, name, threshold, about)


def _setting(options: Options) -> Setting:
    if not options.keys() <= _KNOWN:
        unknown = min(options.keys() - _KNOWN)
        raise TypeError(f"There is no option {quoted(unknown)}.{nearest(unknown, _KNOWN)}")
    given = {name: value for name, value in options.items() if name in _OF_SETTING}
    return Setting.of(**given) if given else Setting()


def _reversed(lower_is_positive: Any, scores: Mapping[str, Any]) -> frozenset[str]:
    if not isinstance(lower_is_positive, Sequence | set | frozenset):
        return frozenset(scores if lower_is_positive else ())
    names = frozenset([lower_is_positive] if isinstance(lower_is_positive, str) else lower_is_positive)
    if unknown := sorted(map(str, names - scores.keys())):
        raise InputError(f"Lower is said to be positive for {quoted(unknown[0])}, which is not a model with scores.")
    return names


def _by_name(columns: Any, what: str) -> dict[str, Any]:
    if hasattr(columns, "columns"):
        columns = {name: columns[name] for name in column_names(columns)}
    if isinstance(columns, Mapping):
        return {str(name): column for name, column in columns.items()}
    if not isinstance(columns, list | tuple) or not all(isinstance(name, str) for name in columns):
        raise InputError(
            f"Name each {what}, as in {{'old': ..., 'new': ...}}, or pass data= and a list of its columns."
        )
    if len(set(columns)) < len(columns):
        raise InputError(
            f"Each {what} may be named once, but {quoted(max(columns, key=columns.count))} is there twice."
        )
    return {name: name for name in columns}


def _groupings(by: Any, with_data: bool) -> dict[str, Any]:
    if (
        isinstance(by, list | tuple)
        and by
        and all(hasattr(c, "__len__") and not isinstance(c, str | tuple) for c in by)
    ):
        return {f"group {place}": column for place, column in enumerate(by, 1)}
    if isinstance(by, Mapping) or hasattr(by, "columns") or (with_data and isinstance(by, list | tuple)):
        if not (named := _by_name(by, "column")):
            raise InputError("by= needs at least one column.")
        return named
    return {by if isinstance(by, str) else "": by}


def _check_number_of_models(models: int) -> None:
    if not 2 <= models <= limits.MODELS:
        raise InputError(f"A comparison takes from 2 to {limits.MODELS} models, but this one has {models:,}.")


def _compare_counts(matrices: Any, options: Options) -> Comparison:
    if not isinstance(matrices, Mapping) or not all(isinstance(matrix, Confusion) for matrix in matrices.values()):
        raise InputError("Pass the truth and the models, or only a dictionary of Confusion objects by name.")
    _check_number_of_models(len(matrices))
    stated = _setting(options)
    models = {}
    for name, matrix in matrices.items():
        matrix = matrix if stated.costs is None else matrix.with_costs(stated.costs)
        matrix = matrix if stated.prevalence is None else matrix.at_prevalence(options["prevalence"])
        level = stated.confidence_level if "confidence_level" in options else matrix._setting.confidence_level
        models[str(name)] = matrix._under(replace(matrix._setting, confidence_level=level))
    if len({(str(model._setting.costs), model._setting.confidence_level) for model in models.values()}) > 1:
        raise InputError(
            "The matrices differ in their costs or confidence level. Pass compare the ones to use for all."
        )
    return Comparison(models, Pairing(None))
