"""From a command's options to the library's result."""

from argparse import Namespace
from typing import Any

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.command.source import source_of
from cutline.command.values import parse_costs, parse_counts, parse_renames, parse_thresholds, split
from cutline.decisions.goals import parse_goal
from cutline.results.confusion import Confusion
from cutline.results.entry import compare, confusion, evaluate, slices
from cutline.results.evaluation import Evaluation
from cutline.results.plan import plan

# What a typed matrix has no rows for.
_NEED_ROWS = (
    "files",
    "truth",
    "score",
    "pred",
    "by",
    "weight",
    "frequency",
    "cluster",
    "threshold",
    "prevalence_from",
    "goal",
)


def result_of(options: Namespace) -> Any:
    if options.command == "plan":
        expected = options.expected and [value for text in options.expected for value in split(text, "--expected")]
        stated = {"prevalence": options.prevalence, "confidence_level": options.confidence}
        return plan(options.requirement, expected=expected, power=options.power, **stated)
    goal, guarantee = getattr(options, "goal", None), not getattr(options, "no_guarantee", False)
    requirement = " and ".join(options.require) if getattr(options, "require", None) else None
    several = (
        options.command == "compare"
        or len(options.score + getattr(options, "pred", [])) > 1
        or len(getattr(options, "counts", [])) > 1
    )
    if several and options.command not in ("compare", "report"):
        raise InputError(f"`cutline {options.command}` takes one model. For several, use `cutline compare`.")
    if (several and requirement is not None) != (getattr(options, "baseline", None) is not None):
        raise InputError("--baseline and --require go together, as in --baseline old --require 'roc_auc >= -0.01'.")
    if goal is not None:
        # A typing mistake should not wait for a large file.
        parse_goal(goal)
        if getattr(options, "threshold", None):
            raise InputError("--goal picks the threshold, so give either --goal or --threshold.")

    result = _from_counts(options, several) if getattr(options, "counts", None) else _from_files(options, several)
    if goal is not None:
        if not hasattr(result, "choose"):
            raise InputError("--goal picks one threshold for all rows, so it needs --score and no --by.")
        result = result.choose(goal, guarantee=guarantee)
    if requirement is None:
        return result
    return result.check(requirement, guarantee=guarantee, **({"baseline": options.baseline} if several else {}))


def _setting(options: Namespace) -> dict[str, Any]:
    if options.prevalence is not None and options.prevalence_from is not None:
        raise InputError("Give either --prevalence or --prevalence-from, not both.")
    stated = {"prevalence": options.prevalence, "costs": parse_costs(options.cost)}
    return stated | {"confidence_level": options.confidence, "random_state": options.seed}


def _from_counts(options: Namespace, several: bool) -> Any:
    if given := next((name for name in _NEED_ROWS if getattr(options, name, None)), None):
        flag = "a file" if given == "files" else "--" + given.replace("_", "-")
        raise InputError(f"--counts stands in for the rows, so it cannot go with {flag}.")
    matrices = {}
    for text in options.counts:
        name, cells = parse_counts(text)
        if several and (not name or name in matrices):
            raise InputError(f"Give each matrix its own name, as in --counts old:tp=..., but got {quoted(text)}.")
        matrices[name] = Confusion(**cells, **_setting(options))._named(options.positive)  # type: ignore[arg-type]
    return compare(matrices) if several else matrices[name]


def _from_files(options: Namespace, several: bool) -> Any:
    predictions, by = getattr(options, "pred", []), getattr(options, "by", [])
    if not options.files:
        raise InputError(f"Name a file to read, or - for standard input. See `cutline {options.command} --help`.")
    if options.truth is None:
        raise InputError("Name the column of true labels with --truth.")
    if bool(options.score) == bool(predictions):
        raise InputError("Name the model's column with either --score, for scores, or --pred, for predicted labels.")
    threshold = parse_thresholds(getattr(options, "threshold", []), several)
    if predictions and (threshold is not None or options.lower_is_positive or options.prevalence_from):
        raise InputError(
            "--threshold, --lower-is-positive and --prevalence-from need --score; --pred is already decided."
        )
    shared = _row_options(options) | _setting(options)
    columns = options.score or predictions
    result: Any
    if several:
        if by:
            raise InputError("--by takes one model. Run it for each.")
        lower = options.lower_is_positive or options.lower_is_positive_for
        result = compare(
            options.truth,
            columns,
            lower_is_positive=lower,
            threshold=threshold,
            predicted=bool(predictions),
            **shared,
        )
    else:
        of_scores: dict[str, Any] = {"lower_is_positive": options.lower_is_positive, "threshold": threshold}
        if by:
            result = slices(options.truth, columns[0], by=by, predicted=bool(predictions), **of_scores, **shared)
        elif predictions:
            result = confusion(options.truth, columns[0], **shared)
        else:
            result = evaluate(options.truth, columns[0], **of_scores, **shared)
    if options.prevalence_from is None:
        return result
    labelled: Evaluation = result[columns[0]] if several else result.overall if by else result
    estimate = labelled.estimate_prevalence(columns[0], data=options.prevalence_from, drop_missing=options.drop_missing)
    return result.at_prevalence(estimate)


def _row_options(options: Namespace) -> dict[str, Any]:
    return {
        "data": source_of(options),
        "sheet": options.sheet,
        "pos_label": options.positive,
        "one_vs_rest": options.one_vs_rest,
        "labels": None if options.labels is None else split(options.labels, "--labels"),
        "label_map": parse_renames(options.map),
        "unmatched": options.unmatched,
        "drop_missing": options.drop_missing,
        "missing": options.missing,
        "sample_weight": options.weight,
        "frequency": options.frequency,
        "cluster": options.cluster,
    }
