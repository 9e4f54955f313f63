"""The calls that take rows: validate them, count them, and hand back a result."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack, overload

from cutline.analysis.comparison import ModelComparison, Thresholds
from cutline.analysis.groups import Groups
from cutline.analysis.model import Model, Threshold
from cutline.analysis.multiclass import MulticlassModel
from cutline.analysis.multilabel import MultilabelModel
from cutline.analysis.pairing import pairing_of
from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import pattern_name
from cutline.results.comparison import Comparison
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.following import following
from cutline.results.keyed import Member, Single, result_of, threshold_for
from cutline.results.multiclass import Multiclass
from cutline.results.multilabel import LabelThresholds, Multilabel
from cutline.results.options import OF_POPULATION, Options, by_name, groupings, read_rows, scenario_of
from cutline.results.slices import Slices

Reversed = bool | Sequence[str]


def evaluate(
    y_true: object,
    y_score: object,
    *,
    lower_is_positive: bool = False,
    threshold: Threshold | None = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Evaluate a model's scores against the truth.

    Args:
        y_true, y_score: Lists, NumPy arrays, or pandas, Polars or Arrow columns. With `data`, column names,
            or paths such as "gold.label". Tensors, lists of batches and the two columns of `predict_proba` will do.
        data: A data frame, a lazy frame, or the path of a file, a glob or a folder.
        join, on: A second source, such as a file with the truth, and the column of ids that pairs the rows.
        logits: The scores are log-odds. Metrics of probabilities use their sigmoid, and summaries assume 0.
        sheet, encoding: The sheet of a workbook; the encoding of text files.
        pos_label: The class that you are looking for. It may be left out for booleans, 0/1 and -1/1.
        one_vs_rest: Count every other class as negative.
        lower_is_positive: Flag the scores at or below a threshold, not at or above it.
        threshold: The one that summaries show. Without it they assume 0.5 if all scores lie in [0, 1]. A `Policy`
            also gives its positive class and its direction.
        prevalence: The share of positives in the population that matters, if it is not this sample's.
        costs: What each outcome costs: see `Costs`.
        value: Each row's amount, for `value_recall`. It weighs nothing else.
        frequency: How many observed cases each row stands for. Never use it for a down-sampled class, which
            would claim cases that nobody saw: use `prevalence` or `sample_weight`.
        sample_weight: A sampling weight or an importance. Its scale does not matter.
        strata: Names the strata that the rows were drawn from, each at its own rate.
        partly_labelled: Rows without a truth are unlabelled, and still count. Whether a row got a label may depend
            only on its score, its decision and its judge's answer.
        judge: A cheap, imperfect label or score for every row, which narrows the intervals of partly labelled rows.
        cluster: Names rows that are not independent, such as those of one patient.
        drop_missing: Leave out the rows with a missing value. `missing` names text labels that mean missing.
        confidence_level: Of intervals and guarantees; 0.95 by default. `random_state` seeds the bootstraps.

    >>> import cutline as cl
    >>> ev = cl.evaluate(["fraud", "ok", "fraud", "ok", "ok"], [0.9, 0.2, 0.6, 0.7, 0.1], pos_label="fraud")
    >>> round(ev.roc_auc, 4)
    0.8333
    """
    roles = {"models": {"": y_score}, "predicted": False, "lower_is_positive": lower_is_positive}
    options, roles = following(threshold, options, roles)
    dataset, stated = read_rows(y_true, options, "binary", **roles)
    return Evaluation.of(stated.model(dataset)).with_threshold(threshold)


def confusion(y_true: object, y_pred: object, **options: Unpack[Options]) -> Confusion:
    """The confusion matrix of predicted labels. It takes the options of `evaluate`, and three for messy answers.

    Args:
        labels: The classes, if they are not just those in the truth.
        label_map: Renames predictions, such as `{"junk": "spam"}`; or a function from an answer to its class or None.
        unmatched: "wrong" counts empty predictions, and those that name no class, as mistakes. "abstain" counts
            them in `review_rate`, and leaves them out of the other metrics.

    >>> import cutline as cl
    >>> cm = cl.confusion(["spam", "ham", "spam"], [" SPAM", "ham", "no idea"], pos_label="spam", unmatched="wrong")
    >>> cm.tp, cm.fp, cm.fn, cm.tn
    (1, 0, 1, 1)
    """
    dataset, stated = read_rows(y_true, options, "binary", models={"": y_pred}, predicted=True)
    return Confusion.of(stated.model(dataset))


def multiclass(y_true: object, y_pred: object, **options: Unpack[Options]) -> Multiclass:
    """Evaluate a classifier of any number of classes. It takes the options of `confusion` that name no positive class.

    Args:
        y_pred: Predicted labels, or a column of probabilities for each class: an array whose columns follow `labels`,
            a frame or a dictionary whose names are the classes, or with `data` a pattern such as "p_*".
        labels: The classes in order. By default they are those that occur, sorted.
        logits: True applies a softmax to the columns; False takes each as its class's score against the rest.
        priors: The classes' shares in the population that matters, by label or in the labels' order.
        costs: A matrix of the cost of each outcome, with the truth in rows, or `{actual: {predicted: cost}}`.

    >>> import cutline as cl
    >>> mc = cl.multiclass(["cat", "dog", "fox", "dog"], ["cat", "Dog ", "dog", "dog"])
    >>> mc.accuracy, mc.matrix.tolist(), mc["dog"].recall
    (0.75, [[1, 0, 0], [0, 2, 0], [0, 1, 0]], 1.0)
    """
    dataset, stated = read_rows(y_true, options, "multiclass", models={"": y_pred})
    return Multiclass.of(stated.model(dataset))


def multilabel(
    y_true: object, y_score: object, *, threshold: LabelThresholds | None = None, **options: Unpack[Options]
) -> Multilabel:
    """Evaluate a classifier that gives each row any number of labels. It takes the options of `evaluate` on rows.

    Args:
        y_true: A matrix of 0 and 1, which may be sparse; a frame or a dictionary with a column for each label; or
            a list of each row's labels. With `data`: a pattern such as "y_*", column names, or a column of lists.
        y_score: Scores in any of those forms. Lists of labels, and columns of nothing but 0 and 1, are decisions.
        labels: The names of a matrix's columns; or of named columns and lists, the labels to evaluate.
        threshold: One for all labels, one for each, or a `Policy`.

    >>> import cutline as cl
    >>> ml = cl.multilabel([[1, 0], [1, 1], [0, 1]], [[0.9, 0.6], [0.8, 0.7], [0.1, 0.4]], labels=["spam", "abuse"])
    >>> ml.macro_roc_auc, ml["abuse"].roc_auc
    (0.75, 0.5)
    """
    dataset, stated = read_rows(y_true, options, "multilabel", models={"": y_score})
    return Multilabel.of(stated.model(dataset)).with_threshold(threshold)


class _Comparing(Options, total=False):
    lower_is_positive: Reversed
    threshold: Thresholds
    by: object
    goal: str | None
    guarantee: bool


@overload
def compare(y_true: Mapping[str, Member], **options: Unpack[_Comparing]) -> Comparison[Member]: ...
@overload
def compare(
    y_true: object, models: object, *, predicted: Literal[False] | None = None, **options: Unpack[_Comparing]
) -> Comparison[Evaluation]: ...
@overload
def compare(
    y_true: object, models: object, *, predicted: bool, **options: Unpack[_Comparing]
) -> Comparison[Single]: ...
def compare(
    y_true: object,
    models: object = None,
    *,
    lower_is_positive: Reversed = False,
    threshold: Thresholds = None,
    by: object = None,
    goal: str | None = None,
    guarantee: bool = True,
    predicted: bool | None = None,
    **options: Unpack[Options],
) -> Comparison[Single]:
    """Compare classifiers on the same rows, or, given only their results by name, on separate ones.

    Args:
        models: Each model's scores or predicted labels by name. With `data`, a list of columns will do.
            Labels of more than two classes without a `pos_label`, and tables of probabilities, are as in `multiclass`.
        multilabel: Whether the truth and the models are as in `multilabel`. A row with no label, or several, says so.
        lower_is_positive: True for all models, or the names of some.
        threshold: One for all, or one for each by name. Or give a `goal`, and each model gets its own.
        by: Groups to compare them in as well, as in `slices`.
        predicted: Whether the columns are predicted labels. Text, booleans and the truth's own integers are.

    >>> import cutline as cl
    >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
    >>> cmp.difference("roc_auc", "new", "old").value
    0.25
    """
    if goal is not None and threshold is not None:
        raise InputError("A goal picks each model's threshold, so give either a goal or a threshold.")
    if models is None:
        comparison = _of_results(y_true, options, by=by, lower_is_positive=lower_is_positive or None)
    else:
        options, roles = following(threshold, options, {"predicted": predicted, "lower_is_positive": lower_is_positive})
        comparison = _of_models(y_true, models, by, options, **roles)
    return comparison.with_threshold(threshold) if goal is None else comparison.choose(goal, guarantee=guarantee)


class _Slicing(Options, total=False):
    lower_is_positive: bool
    threshold: Threshold | None


@overload
def slices(
    y_true: object, y_score: object, *, by: object, predicted: Literal[False] | None = None, **options: Unpack[_Slicing]
) -> Slices[Evaluation]: ...
@overload
def slices(
    y_true: object, y_score: object, *, by: object, predicted: bool, **options: Unpack[_Slicing]
) -> Slices[Single]: ...
def slices(
    y_true: object,
    y_score: object,
    *,
    by: object,
    lower_is_positive: bool = False,
    threshold: Threshold | None = None,
    predicted: bool | None = None,
    **options: Unpack[Options],
) -> Slices[Single]:
    """Evaluate scores or predicted labels in each group, at one shared threshold or under a policy by group.

    Args:
        by: A column. For several, a dictionary of columns, or with `data` a list of names.
        predicted: As in `compare`.

    >>> import cutline as cl
    >>> cl.slices([1, 0, 1, 0], [0.8, 0.6, 0.2, 0.4], by=["north", "north", None, None])[None].roc_auc
    0.0
    """
    options, roles = following(threshold, options, {"predicted": predicted, "lower_is_positive": lower_is_positive})
    return _of_groups(y_true, y_score, by, options, **roles).with_threshold(threshold)


def assess(
    y_true: object,
    y_pred: object = None,
    *,
    models: object = None,
    by: object = None,
    predicted: bool | None = None,
    lower_is_positive: Reversed = False,
    threshold: Thresholds = None,
    **options: Unpack[Options],
) -> Single | Comparison[Single] | Slices[Single]:
    """Whichever result the columns call for, as the command gives it: of one model, of its groups, or of `models`.

    Unlike the other calls, it takes predicted labels of two named classes without a `pos_label` as `multiclass` does.

    >>> import cutline as cl
    >>> [type(cl.assess(y, y)).__name__ for y in ([True, False], ["cat", "dog"])]
    ['Confusion', 'Multiclass']
    """
    roles = {"predicted": predicted, "lower_is_positive": lower_is_positive, "named_pair_is_multiclass": True}
    if (y_pred is None) == (models is None):
        raise InputError("Give either one model, or several as models=.")
    options, roles = following(threshold, options, roles)
    if models is not None:
        return _of_models(y_true, models, by, options, **roles).with_threshold(threshold)
    if by is not None:
        return _of_groups(y_true, y_pred, by, options, **roles).with_threshold(threshold)
    dataset, stated = read_rows(y_true, options, None, models={"": y_pred}, **roles)
    model = stated.model(dataset)
    return result_of(model if threshold is None else model.at(threshold_for(model, threshold)))


def _of_groups(truth: object, model: object, by: object, options: Options, **roles: object) -> Slices[Single]:
    columns = groupings(by, options.get("data") is not None)
    dataset, stated = read_rows(truth, options, None, models={"": model}, by=columns, **roles)
    return Slices(Groups.of(dataset.owned(), stated.model, _title(columns)))


def _title(groups: Mapping[str, object]) -> str:
    return " / ".join(name or "group" for name in groups)


def _of_models(truth: object, models: object, by: object, options: Options, **roles: object) -> Comparison[Single]:
    columns, groups = _few_models(models), {} if by is None else groupings(by, options.get("data") is not None)
    of_tables = options.get("multilabel") or roles["predicted"] is None
    if of_tables and isinstance(models, list | tuple):
        short = {pattern_name(name) if "*" in name else name: own for name, own in columns.items()}
        columns = short if len(short) == len(columns) else columns
    dataset, stated = read_rows(truth, options, None, models=columns, by=groups, **roles)
    dataset = dataset.owned()
    each = {name: stated.model(dataset, name) for name in columns}
    rows = dataset.groups() if groups else {}
    return Comparison(ModelComparison(each, pairing_of(dataset), by=_title(groups), group_rows=rows))


def _few_models(models: object) -> dict[str, object]:
    named = by_name(models, "model")
    if not 2 <= len(named) <= limits.MODELS:
        raise InputError(f"A comparison takes from 2 to {limits.MODELS} models, but this one has {len(named):,}.")
    return named


def _of_results(matrices: object, options: Options, **roles: object) -> Comparison[Single]:
    of_rows = {name for name, given in roles.items() if given is not None}
    if unused := sorted(options.keys() - set(OF_POPULATION) | of_rows):
        raise InputError(f"{option(unused[0])} is about rows, and these results have already counted theirs.")
    given = list(matrices.values()) if isinstance(matrices, Mapping) else [None]
    if not any(
        all(isinstance(matrix, kind) for matrix in given) for kind in (Confusion | Evaluation, Multiclass, Multilabel)
    ):
        raise InputError("Pass the truth and the models, or only a dictionary of results of one kind, by name.")
    models = {name: _restated(matrix, name, options) for name, matrix in zip(_few_models(matrices), given, strict=True)}
    if len({model.labels for model in models.values() if isinstance(model, MulticlassModel | MultilabelModel)}) > 1:
        raise InputError(f"The matrices differ in their classes. Give them the same {option('labels')}.")
    if len({(_prices(model), model.scenario.confidence_level) for model in models.values()}) > 1:
        raise InputError("The matrices differ in their costs or confidence level. Pass compare those to use for all.")
    return Comparison(ModelComparison(models, None))


def _restated(matrix: Any, name: str, options: Options) -> Model:
    """With what the comparison states for all its matrices."""
    stated = scenario_of(options, "multiclass" if isinstance(matrix, Multiclass) else "binary")
    if isinstance(matrix, Evaluation | Multilabel) and options.get("costs") is not None:
        raise InputError("Give the costs to each evaluation, which counts them with its rows.")
    model: Model = (matrix if options.get("costs") is None else matrix.with_costs(options["costs"])).analysis
    if (mix := options.get(model.mix_option)) is not None:
        model = model.restated(mix)
    level = (stated if "confidence_level" in options else model.scenario).confidence_level
    # Its dropped rows are known under the name that it had.
    named = replace(model, name=name, source=(model, partial(replace, name=name)) if model.missing else model.source)
    return named.under(replace(model.scenario, confidence_level=level))


def _prices(model: Model) -> Hashable:
    if isinstance(model, MulticlassModel) and model.population.costs is not None:
        return model.population.costs.tobytes()
    return str(model.scenario.costs)
