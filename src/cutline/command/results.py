"""From a command's options to the library's result."""

from argparse import Namespace
from typing import Any

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.command.source import source_of
from cutline.command.values import (
    parse_costs,
    parse_counts,
    parse_matrix,
    parse_priors,
    parse_renames,
    parse_thresholds,
    split,
)
from cutline.decisions.goals import parse_goal
from cutline.inputs.sources import Files
from cutline.results.calls import either_call
from cutline.results.confusion import Confusion
from cutline.results.entry import check_number_of_models, compare
from cutline.results.evaluation import Evaluation
from cutline.results.multiclass import Multiclass
from cutline.results.options import Options, by_name, class_setting, reversed_scores
from cutline.results.plan import plan

# What a typed matrix has no rows for.
_NEED_ROWS = (
    "files",
    "truth",
    "score",
    "pred",
    "proba",
    "decide",
    "by",
    "weight",
    "frequency",
    "cluster",
    "threshold",
    "prevalence_from",
    "goal",
    "lower_is_positive",
    "lower_is_positive_for",
    "map",
    "sheet",
    "missing",
)


def result_of(options: Namespace) -> Any:
    if options.command == "plan":
        expected = options.expected and [value for text in options.expected for value in split(text, "--expected")]
        stated = {"prevalence": options.prevalence, "confidence_level": options.confidence}
        return plan(options.requirement, expected=expected, power=options.power, **stated)
    goal, guarantee = getattr(options, "goal", None), not getattr(options, "no_guarantee", False)
    requirement = " and ".join(options.require) if getattr(options, "require", None) else None
    models = [model for kind in ("score", "pred", "proba", "counts", "matrix") for model in getattr(options, kind, [])]
    typed = getattr(options, "counts", []) + getattr(options, "matrix", [])
    several = options.command == "compare" or len(typed or models) > 1
    if several and options.command not in ("compare", "report"):
        raise InputError(f"`cutline {options.command}` takes one model. For several, use `cutline compare`.")
    if (several and requirement is not None) != (getattr(options, "baseline", None) is not None):
        raise InputError("--baseline and --require go together, as in --baseline old --require 'roc_auc >= -0.01'.")
    if goal is not None:
        # A typing mistake should not wait for a large file.
        parse_goal(goal)
        if getattr(options, "threshold", None):
            raise InputError("--goal picks the threshold, so give either --goal or --threshold.")
        if requirement is not None and not several:
            raise InputError("With --goal, put the requirement in the goal, after 'where'.")

    result = _from_counts(options, several) if typed else _from_files(options, several)
    if goal is not None:
        if not hasattr(result, "choose"):
            raise InputError("--goal picks one threshold for all rows, so it needs --score and no --by.")
        result = result.choose(goal, guarantee=guarantee)
    if requirement is None:
        return result
    return result.check(requirement, guarantee=guarantee, **({"baseline": options.baseline} if several else {}))


def _setting(options: Namespace) -> Options:
    if options.prevalence is not None and options.prevalence_from is not None:
        raise InputError("Give either --prevalence or --prevalence-from, not both.")
    costs: Any = parse_costs(options.cost)
    if (matrix := getattr(options, "cost_matrix", None)) is not None:
        if costs is not None:
            raise InputError("Give either --cost, for two classes, or --cost-matrix, not both.")
        if options.score:
            raise InputError("--cost-matrix is for many classes. With --score, give such as --cost fp=20,fn=1.")
        costs = parse_matrix(matrix, "--cost-matrix")[1]
    stated = Options(prevalence=options.prevalence, priors=parse_priors(getattr(options, "priors", None)), costs=costs)
    return stated | Options(confidence_level=options.confidence, random_state=options.seed)


def _from_counts(options: Namespace, several: bool) -> Any:
    flag = "--counts" if options.counts else "--matrix"
    if given := next((name for name in _NEED_ROWS if getattr(options, name, None)), None):
        other = "a file" if given == "files" else "--" + given.replace("_", "-")
        raise InputError(f"{flag} stands in for the rows, so it cannot go with {other}.")
    if options.counts and (options.matrix or options.priors or options.cost_matrix):
        raise InputError("--counts is for two classes, so it cannot go with --matrix, --priors or --cost-matrix.")
    matrices = {}
    for text in options.counts or options.matrix:
        name, matrix = _binary_matrix(text, options) if options.counts else _class_matrix(text, options)
        if several and (not name or name in matrices):
            raise InputError(f"Give each matrix its own name, as in {flag} old:..., but got {quoted(text)}.")
        matrices[name] = matrix
    return compare(matrices) if several else matrices[name]


def _binary_matrix(text: str, options: Namespace) -> tuple[str | None, Any]:
    name, cells = parse_counts(text)
    stated: dict[str, Any] = {**cells, **_setting(options)}
    del stated["priors"]
    others = [label for label in split(options.labels or "", "--labels") if label != options.positive]
    if options.labels is not None and (options.positive is None or len(others) != 1):
        raise InputError("With --counts, --labels names the two classes, and --positive says which one is positive.")
    return name, Confusion(**stated)._named(options.positive, *others)


def _class_matrix(text: str, options: Namespace) -> tuple[str | None, Any]:
    if options.positive is not None:
        raise InputError("--matrix shows every class against the rest. For one positive class, use --counts.")
    stated: dict[str, Any] = {**_setting(options)}
    class_setting(_setting(options) | Options(pos_label=options.positive, one_vs_rest=options.one_vs_rest))
    del stated["prevalence"]
    name, rows = parse_matrix(text, "--matrix")
    return name, Multiclass(rows, None if options.labels is None else split(options.labels, "--labels"), **stated)


def _columns(options: Namespace, several: bool) -> dict[str, Any]:
    """By each model's name. A pattern is named by its text without the star."""
    kinds = [options.score, getattr(options, "pred", []), getattr(options, "proba", [])]
    if sum(map(bool, kinds)) != 1:
        raise InputError(
            "Name the model's column with either --score, for scores, or --pred, for predicted labels; "
            "or its columns of probabilities with --proba 'p_*'."
        )
    if starless := [pattern for pattern in kinds[2] if "*" not in pattern]:
        raise InputError(
            f"--proba takes a quoted pattern whose star stands for the class, such as 'p_*', but got "
            f"{quoted(starless[0])}. For one column, use --score."
        )
    columns = kinds[0] or kinds[1] or kinds[2]
    if not several:
        return {"": columns[0]}
    if len(columns) == 1:
        raise InputError("A comparison takes two or more models. Repeat the option, as in --score old --score new.")
    check_number_of_models(len(columns))
    names = [column.replace("*", "").strip("_-.: ") or column for column in columns] if kinds[2] else columns
    return dict(zip(by_name(names, "model"), columns, strict=True))


def _from_files(options: Namespace, several: bool) -> Any:
    by, cheapest = getattr(options, "by", []), getattr(options, "decide", None) == "cheapest"
    if not options.files:
        raise InputError(f"Name a file to read, or - for standard input. See `cutline {options.command} --help`.")
    if options.truth is None:
        raise InputError("Name the column of true labels with --truth.")
    columns, threshold = _columns(options, several), parse_thresholds(getattr(options, "threshold", []), several)
    if not options.score and (threshold is not None or options.lower_is_positive or options.prevalence_from):
        raise InputError(
            "--threshold, --lower-is-positive and --prevalence-from need --score; --pred and --proba are "
            "already decided."
        )
    if cheapest and not (options.proba and options.cost_matrix):
        raise InputError("--decide cheapest needs probabilities and costs: give --proba and --cost-matrix.")
    if several and by:
        raise InputError("--by takes one model. Run it for each.")
    named = getattr(options, "lower_is_positive_for", [])
    lower = options.lower_is_positive or (
        named if several else bool(reversed_scores(named, dict.fromkeys(options.score)))
    )
    predicted = None if getattr(options, "proba", None) else not options.score
    shared, groups = _row_options(options) | _setting(options), by_name(by, "column")
    call = either_call(options.truth, columns, predicted, shared, lower, groups, named_pair_too=True)
    result: Any
    if several:
        result = call.comparison(list(columns))._at(threshold)
    else:
        assert not isinstance(threshold, dict)
        result = call.slices(threshold) if by else call.one(threshold)
    if options.prevalence_from is None:
        return result.cheapest() if cheapest else result
    model = max(sorted(options.score), key=lambda name: result[name].roc_auc) if several else options.score[0]
    labelled: Evaluation = result[model] if several else result.overall if by else result
    unlabelled = Files([options.prevalence_from], options.engine, options.master)
    return result.at_prevalence(labelled.estimate_prevalence(model, data=unlabelled, drop_missing=options.drop_missing))


def _row_options(options: Namespace) -> Options:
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
