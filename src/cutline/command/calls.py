"""From a command's options to calls of the library."""

from argparse import Namespace
from typing import Any, TypeAlias

import cutline as cl
from cutline.basics.errors import InputError
from cutline.basics.wording import nearest, pattern_name, quoted
from cutline.command import values

# Keyword arguments, as typed. The library checks them.
Stated = dict[str, Any]
Assessment: TypeAlias = (
    cl.Evaluation | cl.Confusion | cl.Multiclass | cl.Multilabel | cl.Comparison[Any] | cl.Slices[Any]
)
# What a typed matrix has no rows for.
_NEED_ROWS = (
    "files truth score pred proba decide by value weight frequency cluster strata threshold policy prevalence_from "
    "goal lower_is_positive lower_is_positive_for map sheet encoding missing logits no_logits partly_labelled judge "
    "multilabel join on"
)


def result_of(options: Namespace) -> cl.Result:
    if options.command == "explain":
        return cl.explain(options.explained)
    if options.command == "monitor":
        return _monitored(options)
    if options.command == "segments":
        return _segments(options)
    if options.command == "errors":
        return cl.Errors(options.truth, _one_model(options), top=options.top, **_of_one_model(options))
    if options.command == "plan":
        expected = [value for text in options.expected for value in values.split(text, "--expected")] or None
        stated = {"prevalence": options.prevalence, "confidence_level": options.confidence}
        stated |= {name: getattr(options, name) for name in ("disagreement", "baseline_auc", "correlation")}
        return cl.plan(options.requirement, expected=expected, power=options.power, **stated)
    typed, requirement = options.counts + options.matrix, " and ".join(options.require)
    several = options.command == "compare" or len(typed or options.score + options.pred + options.proba) > 1
    _check_question(options, several)
    result = _from_counts(options, several) if typed else _from_files(options, several)
    if options.metric or options.method:
        result = result.showing(*options.metric, method=options.method)
    guarantee = not options.no_guarantee
    if isinstance(result, cl.Comparison):
        result = result if options.goal is None else result.choose(options.goal, guarantee=guarantee)
        return result.check(requirement, baseline=options.baseline, guarantee=guarantee) if options.require else result
    if options.goal is not None and isinstance(result, cl.Multilabel):
        return result.choose(options.goal, guarantee=guarantee)
    if options.goal is not None:
        assert isinstance(result, cl.Evaluation | cl.Slices | cl.Multiclass)
        return result.choose(options.goal, guarantee=guarantee, review=options.review or bool(options.proba))
    return result.check(requirement, guarantee=guarantee) if options.require else result


def draw_of(options: Namespace) -> cl.Draw:
    if len(options.score) > 1:
        raise InputError("`cutline sample` takes one model. Draw by the better one, or name the other as --judge.")
    names = "goal judge lower_is_positive prevalence drop_missing sheet encoding"
    stated: Stated = {name: getattr(options, name) for name in names.split()}
    stated |= {"threshold": _thresholds(options, False), "confidence_level": options.confidence}
    data = cl.Files(options.files, options.engine, options.master)
    return cl.Draw(options.score[0], options.size, data=data, random_state=options.seed, **stated)


def _segments(options: Namespace) -> cl.Segments:
    if len(options.metric) > 1:
        raise InputError("`cutline segments` searches by one --metric. Run it for each.")
    model, stated = _one_model(options), _of_one_model(options)
    stated |= {"features": options.feature or None, "ignore": options.ignore, "categorical": options.categorical}
    stated |= {"metric": options.metric[0]} if options.metric else {}
    return cl.segments(options.truth, model, predicted=None if options.proba else not options.score, **stated)


def _one_model(options: Namespace) -> object:
    _check_question(options, len(options.score + options.pred + options.proba) > 1)
    _check_files(options)
    return _models(options, False)


def _of_one_model(options: Namespace) -> Stated:
    decided = {"threshold": _thresholds(options, False), "lower_is_positive": options.lower_is_positive}
    return _of_rows(options) | decided


def _policy_and_files(options: Namespace) -> tuple[cl.Policy, list[str]]:
    path, *files = options.files
    if not files:
        raise InputError(f"Name the policy and then the rows, as in `cutline {options.command} policy.json new.csv`.")
    return cl.Policy.load(path), files


def _monitored(options: Namespace) -> cl.Result:
    """What is not typed is left to the policy."""
    policy, files = _policy_and_files(options)
    if len(options.score) > 1:
        raise InputError("`cutline monitor` takes the scores of one model.")
    names = "time every horizon label_delay time_zone date_order drop_missing sheet encoding frequency cluster strata"
    stated = _scenario(options) | {name: getattr(options, name) for name in names.split()}
    if not any(word.partition("=")[0] == "--confidence" for word in options.typed):
        del stated["confidence_level"]
    stated |= {name: getattr(options, name) or None for name in ("by", "missing", "one_vs_rest")}
    stated |= {"pos_label": options.positive, "labels": _labels(options), "sample_weight": options.weight}
    data, require = cl.Files(files, options.engine, options.master), " and ".join(options.require) or None
    return cl.monitor(policy, options.truth, options.score[0], data=data, require=require, **_join(options), **stated)


def applied(options: Namespace) -> cl.Result:
    (policy, files), scores = _policy_and_files(options), options.score + options.proba
    if not scores:
        columns = {"binary": "--score COL", "multiclass": "--proba 'p_*'", "multilabel": "--score 'p_*'"}
        raise InputError(f"Name the scores for this policy, as in {columns[policy.spec.kind]}.")
    reading = {name: getattr(options, name) for name in ("output", "drop_missing", "missing", "sheet", "encoding")}
    return policy.apply(cl.Files(files, options.engine), scores if scores[1:] else scores[0], options.by, **reading)


def _thresholds(options: Namespace, several: bool) -> Any:
    if not options.policy:
        return values.parse_thresholds(options.threshold, several)
    if options.threshold:
        raise InputError("A policy holds its threshold, so give either --policy or --threshold.")
    models = list(map(pattern_name, options.score)) if options.multilabel else options.score
    files = values.parse_policies(options.policy, models if several else ())
    policies = {model: cl.Policy.load(path) for model, path in files.items()}
    return policies.get("", policies)


def _check_question(options: Namespace, several: bool) -> None:
    if several and options.command not in ("compare", "report"):
        raise InputError(f"`cutline {options.command}` takes one model. For several, use `cutline compare`.")
    if (several and bool(options.require)) != (options.baseline is not None):
        raise InputError("--baseline and --require go together, as in --baseline old --require 'roc_auc >= -0.01'.")
    if options.review and (options.goal is None or several):
        raise InputError("--review chooses a band for one model, so it needs --goal and one --score.")
    # A typing mistake should not wait for a large file.
    for name in options.metric:
        cl.explain(name)
    if options.multilabel and (options.review or options.decide or options.prevalence_from):
        raise InputError("--review, --decide and --prevalence-from are not available with --multilabel.")
    if options.goal is None:
        return
    if not (options.proba or options.multilabel):
        cl.parse_goal(options.goal)
    if options.threshold or options.policy:
        raise InputError(
            f"--goal picks the threshold, so give either --goal or --{'policy' if options.policy else 'threshold'}."
        )
    if options.require and not several:
        raise InputError("With --goal, put the requirement in the goal, after 'where'.")
    if options.pred or (options.proba and (several or options.by)):
        raise InputError("--goal picks a threshold, so it needs --score; or for many classes, one --proba and no --by.")


def _scenario(options: Namespace) -> Stated:
    if options.prevalence is not None and options.prevalence_from is not None:
        raise InputError("Give either --prevalence or --prevalence-from, not both.")
    stated: Stated = {"confidence_level": options.confidence, "random_state": options.seed}
    if options.cost:
        stated["costs"] = cl.Costs(**values.parse_costs(options.cost))
    if options.cost_matrix is not None:
        if options.cost:
            raise InputError("Give either --cost, for two classes, or --cost-matrix, not both.")
        if options.score:
            raise InputError("--cost-matrix is for many classes. With --score, give such as --cost fp=20,fn=1.")
        stated["costs"] = values.parse_matrix(options.cost_matrix, "--cost-matrix")[1]
    mix = {"prevalence": options.prevalence, "priors": values.parse_priors(options.priors)}
    return stated | {name: shares for name, shares in mix.items() if shares is not None}


def _join(options: Namespace) -> Stated:
    return {"join": cl.Files(options.join) if options.join else None, "on": options.on or None}


def _labels(options: Namespace) -> list[str] | None:
    return None if options.labels is None else values.split(options.labels, "--labels")


def _from_counts(options: Namespace, several: bool) -> Assessment:
    flag = "--counts" if options.counts else "--matrix"
    if given := next((name for name in _NEED_ROWS.split() if getattr(options, name)), None):
        other = "a file" if given == "files" else "--" + given.replace("_", "-")
        raise InputError(f"{flag} stands in for the rows, so it cannot go with {other}.")
    if options.counts and (options.matrix or options.priors or options.cost_matrix):
        raise InputError("--counts is for two classes, so it cannot go with --matrix, --priors or --cost-matrix.")
    matrices: dict[str, cl.Confusion | cl.Multiclass] = {}
    for text in options.counts or options.matrix:
        name, matrix = _binary_matrix(text, options) if options.counts else _class_matrix(text, options)
        if several and (not name or name in matrices):
            raise InputError(f"Give each matrix its own name, as in {flag} old:..., but got {quoted(text)}.")
        matrices[name] = matrix
    return cl.compare(matrices) if several else matrices[name]


def _binary_matrix(text: str, options: Namespace) -> tuple[str, cl.Confusion]:
    name, cells = values.parse_counts(text)
    others = [label for label in _labels(options) or () if label != options.positive]
    if options.labels is not None and (options.positive is None or len(others) != 1):
        raise InputError("With --counts, --labels names the two classes, and --positive says which one is positive.")
    stated: Stated = {**_scenario(options), **cells}
    return name, cl.Confusion(pos_label=options.positive, neg_label=next(iter(others), None), **stated)


def _class_matrix(text: str, options: Namespace) -> tuple[str, cl.Multiclass]:
    if options.positive is not None or options.one_vs_rest:
        raise InputError("--matrix shows every class against the rest. For one positive class, use --counts.")
    if options.prevalence is not None or options.cost:
        raise InputError("--prevalence and --cost are for two classes. With --matrix, give --priors or --cost-matrix.")
    name, rows = values.parse_matrix(text, "--matrix")
    return name, cl.Multiclass(rows, _labels(options), **_scenario(options))


def _models(options: Namespace, several: bool) -> str | dict[str, str]:
    """Several come by name. A pattern is named by its text without the star."""
    columns = options.score + options.pred + options.proba
    if [bool(options.score), bool(options.pred), bool(options.proba)].count(True) != 1:
        raise InputError(
            "Name the model's column with either --score, for scores, or --pred, for predicted labels; "
            "or its columns of probabilities with --proba 'p_*'."
        )
    if options.proba:
        # Without a star, it names a column of lists.
        columns = [pattern if "*" in pattern else f"{pattern}[*]" for pattern in columns]
    if not several:
        return columns[0]
    if len(columns) == 1:
        raise InputError("A comparison takes two or more models. Repeat the option, as in --score old --score new.")
    names = list(map(pattern_name, columns)) if options.proba or options.multilabel else columns
    if len(set(names)) < len(names):
        raise InputError(f"Each model may be named once, but {quoted(max(names, key=names.count))} is there twice.")
    return dict(zip(names, columns, strict=True))


def _check_files(options: Namespace) -> None:
    if not options.files:
        raise InputError(f"Name a file to read, or - for standard input. See `cutline {options.command} --help`.")
    if options.truth is None:
        raise InputError("Name the column of true labels with --truth.")
    if (options.pred or options.proba) and (options.threshold or options.lower_is_positive or options.prevalence_from):
        raise InputError(
            "--threshold, --lower-is-positive and --prevalence-from need --score; --pred and --proba are "
            "already decided."
        )
    if (options.pred or options.proba) and options.policy:
        raise InputError("--policy stands in for --threshold, so it needs --score.")
    if options.decide == "cheapest" and not (options.proba and options.cost_matrix):
        raise InputError("--decide cheapest needs probabilities and costs: give --proba and --cost-matrix.")
    if options.logits and options.no_logits:
        raise InputError("Give either --logits or --no-logits, not both.")
    if unknown := [name for name in options.lower_is_positive_for if name not in options.score]:
        hint = nearest(unknown[0], options.score)
        raise InputError(f"--lower-is-positive-for names {quoted(unknown[0])}, which is not a model with scores.{hint}")


def _of_rows(options: Namespace) -> Stated:
    """The options that every call on rows takes."""
    return _scenario(options) | {
        "data": cl.Files(options.files, options.engine, options.master),
        **_join(options),
        "sheet": options.sheet,
        "encoding": options.encoding,
        "pos_label": options.positive,
        "one_vs_rest": options.one_vs_rest,
        "labels": _labels(options),
        "label_map": values.parse_renames(options.map),
        "unmatched": options.unmatched,
        "drop_missing": options.drop_missing,
        "missing": options.missing or None,
        "logits": options.logits if options.logits or options.no_logits else None,
        "sample_weight": options.weight,
        "frequency": options.frequency,
        "cluster": options.cluster,
        "strata": options.strata,
        "partly_labelled": options.partly_labelled,
        "judge": options.judge,
        "value": options.value,
    }


def _from_files(options: Namespace, several: bool) -> Assessment:
    _check_files(options)
    models, named = _models(options, several), options.lower_is_positive_for
    result = cl.assess(
        options.truth,
        models if isinstance(models, str) else None,
        models=None if isinstance(models, str) else models,
        by=options.by or None,
        multilabel=options.multilabel,
        predicted=None if options.proba else not options.score,
        threshold=_thresholds(options, several),
        lower_is_positive=options.lower_is_positive or (named if several and named else bool(named)),
        **_of_rows(options),
    )
    if options.decide == "cheapest":
        assert isinstance(result, cl.Multiclass | cl.Comparison | cl.Slices)
        return result.cheapest()
    return result if options.prevalence_from is None else _at_estimated_prevalence(result, options)


def _at_estimated_prevalence(result: Assessment, options: Namespace) -> Assessment:
    """Of several models, the one with the best AUC makes the estimate."""
    column, labelled = options.score[0], result.overall if isinstance(result, cl.Slices) else result
    if isinstance(result, cl.Comparison):
        column = max(sorted(options.score), key=lambda name: result[name].roc_auc)
        labelled = result[column]
    assert isinstance(labelled, cl.Evaluation) and not isinstance(result, cl.Multiclass | cl.Multilabel)
    unlabelled = cl.Files([options.prevalence_from], options.engine, options.master)
    return result.at_prevalence(
        labelled.estimate_prevalence(column, data=unlabelled, drop_missing=options.drop_missing)
    )
