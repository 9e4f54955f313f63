"""The calls that take rows: validate them, count them, and hand back a result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.results.calls import either_call
from cutline.results.comparison import Comparison
from cutline.results.confusion import Confusion
from cutline.results.contest import Thresholds
from cutline.results.evaluation import Evaluation
from cutline.results.multiclass import Multiclass
from cutline.results.multiclass_sets import compare_matrices
from cutline.results.options import Options, by_name, groupings, setting_of
from cutline.results.pairing import Pairing
from cutline.results.slices import Slices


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
    return either_call(y_true, {"": y_score}, False, options, lower_is_positive, task="binary").one(threshold)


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
    return either_call(y_true, {"": y_pred}, True, options, task="binary").one()


def multiclass(y_true: Any, y_pred: Any, **options: Unpack[Options]) -> Multiclass:
    """Evaluate a classifier of any number of classes. It takes the options of `confusion` that name no positive class.

    Args:
        y_pred: Predicted labels, or a column of probabilities for each class: an array whose columns follow `labels`,
            a frame or a dictionary whose names are the classes, or with `data` a pattern such as "p_*".
        labels: The classes in order. By default they are those that occur, sorted.
        priors: The classes' shares in the population that matters, by label or in the labels' order.
        costs: A matrix of the cost of each outcome, with the truth in rows, or `{actual: {predicted: cost}}`.

    >>> import cutline as cl
    >>> mc = cl.multiclass(["cat", "dog", "fox", "dog"], ["cat", "Dog ", "dog", "dog"])
    >>> mc.accuracy, mc.matrix.tolist(), mc["dog"].recall
    (0.75, [[1, 0, 0], [0, 2, 0], [0, 1, 0]], 1.0)
    """
    return either_call(y_true, {"": y_pred}, None, options, task="multiclass").one()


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
            Labels of more than two classes without a `pos_label`, and tables of probabilities, are as in `multiclass`.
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
        if unused := sorted(options.keys() - {"prevalence", "priors", "costs", "confidence_level", "random_state"}):
            raise InputError(f"{option(unused[0])} is about rows, and matrices have only counts.")
        comparison = _compare_counts(y_true, options)
    else:
        columns = by_name(models, "model")
        check_number_of_models(len(columns))
        comparison = either_call(y_true, columns, predicted, options, lower_is_positive).comparison(list(columns))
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
    columns = groupings(by, options.get("data") is not None)
    return either_call(y_true, {"": y_score}, predicted, options, lower_is_positive, columns).slices(threshold)


def check_number_of_models(models: int) -> None:
    if not 2 <= models <= limits.MODELS:
        raise InputError(f"A comparison takes from 2 to {limits.MODELS} models, but this one has {models:,}.")


def _compare_counts(matrices: Any, options: Options) -> Comparison:
    given = list(matrices.values()) if isinstance(matrices, Mapping) else [None]
    if not any(all(isinstance(matrix, kind) for matrix in given) for kind in (Confusion, Multiclass)):
        raise InputError("Pass the truth and the models, or only a dictionary of Confusion or Multiclass by name.")
    check_number_of_models(len(by_name(matrices, "model")))
    if isinstance(given[0], Multiclass):
        return compare_matrices(matrices, options)
    stated = setting_of(options)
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
