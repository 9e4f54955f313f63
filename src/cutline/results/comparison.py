"""Several classifiers side by side."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import listed, nearest, printable, quoted
from cutline.decisions.choosing import check_metrics
from cutline.decisions.gate import Status, Verdict, decide, margin
from cutline.decisions.goals import Condition, parse_goal, parse_requirement
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.results import cheapest_models, findings
from cutline.results.base import SCHEMA, Result, json_rows, wide_row
from cutline.results.check import Check
from cutline.results.choice import Choice
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.pairing import Model, Pairing
from cutline.uncertainty.differences import Difference, holm
from cutline.uncertainty.estimate import Estimate
from cutline.uncertainty.setting import Setting

Thresholds = float | Mapping[str, float] | None

_OF_SCORES = ("roc_auc", "average_precision")
_OF_DECISIONS = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision", "f1")
# With more models than this, only the leading metric is tested for every pair.
_MODELS_IN_FULL = 8


class Comparison(Result):
    """What `cutline.compare` returns. Indexing by name gives each model's own result.

    >>> import cutline as cl
    >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
    >>> cmp.ranking, cmp["old"].roc_auc, cmp.winner
    (['new', 'old'], 0.75, None)
    """

    # The option that states the mix of the classes.
    _mix = "prevalence"
    _lookup = staticmethod(lookup)
    _models: dict[str, Any]
    _pairing: Pairing
    _choices: dict[str, Choice]

    def __init__(
        self, models: Mapping[str, Any], pairing: Pairing, choices: Mapping[str, Choice] | None = None
    ) -> None:
        self._set(_models=dict(models), _pairing=pairing, _choices=dict(choices or {}))
        self._set(_about=self._first._about)

    def __getitem__(self, name: str) -> Any:
        if name not in self._models:
            known = listed([quoted(model) for model in self._models])
            raise InputError(f"There is no model {quoted(name)} among {known}.{nearest(str(name), self._models)}")
        return self._models[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    @property
    def _first(self) -> Model:
        return next(iter(self._models.values()))

    @property
    def _setting(self) -> Setting:
        return self._first._setting

    @property
    def paired(self) -> bool:
        return self._pairing.paired

    @property
    def choices(self) -> dict[str, Choice]:
        """Each model's own choice, after `choose`."""
        return dict(self._choices)

    @property
    def status(self) -> Status | None:
        """After `choose`, that of the best model."""
        return self._choices[self.ranking[0]].status if self._choices else None

    def _at(self, threshold: Thresholds) -> Self:
        if threshold is None:
            return self
        given = threshold if isinstance(threshold, Mapping) else dict.fromkeys(self._models, threshold)
        moved = {
            name: self[name]._at_default(value) for name, value in given.items() if isinstance(self[name], Evaluation)
        }
        return type(self)(self._models | moved, self._pairing)

    def at_prevalence(self, prevalence: float | Estimate | None) -> Self:
        """The same classifiers in a population with another share of positives.

        >>> import cutline as cl
        >>> a, b = cl.Confusion(tp=500, fp=100, fn=0, tn=400), cl.Confusion(tp=400, fp=0, fn=100, tn=500)
        >>> cl.compare({"a": a, "b": b}).at_prevalence(0.1).winner
        'b'
        """
        moved = type(self)(
            {n: m.at_prevalence(prevalence) for n, m in self._models.items()}, Pairing(self._pairing.sample)
        )
        choice = next(iter(self._choices.values()), None)
        return moved if choice is None else moved.choose(choice.goal, guarantee=choice.guarantee)

    def choose(self, goal: str, *, guarantee: bool = True) -> Self:
        """Give each model its own threshold for a goal, and compare them there.

        Each is proven at a stricter level, so the guarantee still holds for whichever model you then pick.

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 1, 0, 0], {"old": [9, 3, 4, 1.5], "new": [0.9, 0.6, 0.4, 0.1]})
        >>> cmp.choose("maximize f1").choices["new"].threshold
        0.5
        """
        alpha = self._setting.alpha / len(self) if guarantee else None
        choices, models = {}, {}
        for name, model in self._models.items():
            if not isinstance(model, Evaluation):
                raise InputError(
                    f"A goal picks a threshold, which needs scores, but {quoted(name)} has only decisions."
                )
            choices[name] = model._choose(goal, alpha)
            models[name] = choices[name]._at_threshold
        return type(self)(models, self._pairing, choices)

    @cached_property
    def _unlike_populations(self) -> bool:
        prevalences = [model.prevalence for model in self._models.values()]
        return not all(math.isclose(p, prevalences[0], rel_tol=1e-9) for p in prevalences)

    def _obstacle(self, metric: Metric, *names: str) -> str | None:
        """Why these models have no comparable value of a metric, if they have none."""
        if metric.moves_with_prevalence and self._unlike_populations:
            return f"the test sets differ in {self._mix}, so state the {self._mix} to compare at"
        failed = [name for name in names if name in self._choices and self._choices[name].status == "failed"]
        return f"no threshold of {quoted(failed[0])} meets the goal" if failed and metric.kind == "threshold" else None

    def _difference(self, metric: Metric, a: str, b: str) -> Difference | str:
        """Or the reason why there is none."""
        if a == b:
            raise InputError(f"A difference needs two models, but both are {quoted(a)}.")
        pair = {a: self[a], b: self[b]}
        check_metrics([metric], self._setting)
        if obstacle := self._obstacle(metric, a, b):
            return obstacle
        for name, model in pair.items():
            if math.isnan((evidence := model._evidence_for(metric)).value(metric)):
                return f"for {quoted(name)}, {evidence.reason(metric)}"
        difference = self._pairing.difference(metric, pair, self._choices)
        return difference if math.isfinite(difference.value) else "a value is infinite"

    def difference(self, metric: str, a: str, b: str, *, threshold: Thresholds = None) -> Estimate:
        """`a` minus `b`, with its interval and its `p_value`, not yet adjusted for other pairs.

        >>> import cutline as cl
        >>> same = cl.compare([1, 1, 0, 0], {"a": [0.9, 0.3, 0.4, 0.1], "b": [9.0, 3.0, 4.0, 1.0]})
        >>> gap = same.difference("roc_auc", "a", "b")
        >>> gap.value, gap.p_value
        (0.0, 1.0)
        """
        difference, level = (
            self._at(threshold)._difference(self._lookup(metric), a, b),
            self._setting.confidence_level,
        )
        if isinstance(difference, str):
            return replace(Estimate.undefined(difference, level), p_value=math.nan)
        return difference.estimate(level)

    def check(self, requirement: str, *, baseline: str, threshold: Thresholds = None, guarantee: bool = True) -> Check:
        """Whether each other model minus the `baseline` meets a requirement, such as "roc_auc >= -0.01".

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
        >>> cmp.check("roc_auc >= -0.01", baseline="old").status
        'unproven'
        """
        conditions, at = parse_requirement(requirement, self._lookup, differences=True), self._at(threshold)
        others = [name for name in self._models if self[baseline] is not self._models[name]]
        tests = len(conditions) * len(others)
        verdicts = [at._verdict(c, name, baseline, guarantee, tests) for name in others for c in conditions]
        return Check(at, verdicts, guarantee, findings.of_guarantee(self._first._clustered, guarantee), baseline)

    def _rows(self, name: str) -> float:
        return float(self[name]._baseline.nothing["cases"].sum())

    def _verdict(self, condition: Condition, name: str, baseline: str, guarantee: bool, tests: int) -> Verdict:
        difference = self._difference(condition.metric, name, baseline)
        rows = self._rows(name)
        if isinstance(difference, str):
            verdict = decide(condition, math.nan, (lambda *_: math.nan) if guarantee else None, 0, tests)
            return replace(verdict, subject=name, reason=difference, cases=rows)
        limit = (lambda alpha, side: difference.limit(alpha, side, proof=True)) if guarantee else None
        verdict = decide(condition, difference.value, limit, self._setting.alpha, tests)
        # The distance to the bound shrinks with the root of the rows.
        room, reach = (
            abs(margin(condition, verdict.value)),
            margin(condition, verdict.value) - margin(condition, verdict.bound),
        )
        settles = verdict.status == "unproven" and room > 1e-9 and math.isfinite(reach)
        needed = math.ceil(rows * max((reach / room) ** 2, 1.01)) if settles else None
        return replace(verdict, subject=name, cases=rows, needed=needed)

    @cached_property
    def _shown(self) -> Self:
        """With every model at the threshold that its summary shows, so that an assumed one counts as given."""
        assumed = {
            n: m.threshold for n, m in self._models.items() if isinstance(m, Evaluation) and m.threshold is not None
        }
        return self if self._choices else self._at(assumed)

    @cached_property
    def _metrics(self) -> list[str]:
        """Those that summaries show. The first is the one to rank by."""
        scored = all(isinstance(model, Evaluation) for model in self._models.values())
        decided = all(isinstance(model, Confusion) or model.threshold is not None for model in self._models.values())
        names = [*_OF_SCORES * scored, *_OF_DECISIONS * decided]
        if decided and self._setting.costs is not None:
            names.insert(0, "expected_cost")
        if self._choices:
            names[:0] = [metric.name for metric in parse_goal(next(iter(self._choices.values())).goal).metrics]
        if not names:
            raise InputError(f"To compare scores with decisions, give the scores a {option('threshold')}.")
        return [
            name
            for name in dict.fromkeys(names)
            if not (self._lookup(name).moves_with_prevalence and self._unlike_populations)
        ]

    @property
    def metric(self) -> str:
        """What the models are ranked by: a goal's objective, else the cost, else the AUC, else the accuracy."""
        return self._metrics[0]

    @property
    def _better(self) -> int:
        goal = parse_goal(next(iter(self._choices.values())).goal) if self._choices else None
        return (
            self._lookup(self.metric).better
            if goal is None
            else goal.sign
            if goal.objective
            else goal.conditions[0].sign
        )

    def _estimate(self, name: str, metric: str) -> Estimate:
        if reason := self._obstacle(self._lookup(metric), name):
            return Estimate.undefined(reason, self._setting.confidence_level)
        return self._shown[name].interval(metric)

    @cached_property
    def ranking(self) -> list[str]:
        """The names, best first. After `choose`, those that meet the goal come before those that do not."""

        def standing(name: str) -> tuple[int, float]:
            status = self._choices[name].status if self._choices else "met"
            metric = self._lookup(self.metric)
            value = float(self._shown[name]._evidence_for(metric).value(metric))
            return ("met", "unproven", "failed").index(status), math.inf if math.isnan(value) else -self._better * value

        return sorted(self._models, key=standing)

    def _tested(self, metric: str) -> list[dict[str, Any]]:
        if metric not in (known := vars(self).setdefault("_tests", {})):
            pairs = list(combinations(self._models, 2))
            estimates = [self._shown.difference(metric, a, b) for a, b in pairs]
            adjusted = holm([float(e.p_value or 0) for e in estimates])
            known[metric] = [
                {"metric": metric, "a": a, "b": b, "value": e.value, "low": e.low, "high": e.high}
                | {"p_value": e.p_value, "p_adjusted": p, "method": e.method, "reason": e.reason}
                for (a, b), e, p in zip(pairs, estimates, adjusted, strict=True)
            ]
        return known[metric]

    def differences(self, *metrics: str) -> pl.DataFrame:
        """`a` minus `b` for every pair, with p-values adjusted for the number of pairs by Holm's method.

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
        >>> cmp.differences("auc").select("a", "b", "value").rows()
        [('old', 'new', -0.25)]
        """
        names = metrics or self._metrics[: None if len(self) <= _MODELS_IN_FULL else 1]
        return pl.DataFrame(
            [row for name in names for row in self._tested(name)], schema_overrides={"reason": pl.String}
        )

    def _leads(self, metric: str | None = None) -> list[dict[str, Any]]:
        """The best model minus each other one, in the order of the ranking."""
        best, leads = self.ranking[0], {}
        for row in self._tested(metric or self.metric):
            if row["b"] == best:
                row = row | {
                    "a": best,
                    "b": row["a"],
                    "value": -row["value"],
                    "low": -row["high"],
                    "high": -row["low"],
                }
            if row["a"] == best:
                leads[row["b"]] = row
        return [leads[name] for name in self.ranking[1:]]

    @property
    def winner(self) -> str | None:
        """The model that beats every other beyond chance, if one does."""
        beaten = (
            lead["p_adjusted"] <= self._setting.alpha and self._better * lead["value"] > 0 for lead in self._leads()
        )
        return self.ranking[0] if all(beaten) else None

    def cost_curve(self) -> pl.DataFrame:
        """Which `model`, at which threshold, is cheapest over each range of costs and of prevalence.

        The columns are those of `Evaluation.cost_curve`. A model that never appears is never the best.

        >>> import cutline as cl
        >>> a, b = cl.Confusion(tp=500, fp=100, fn=0, tn=400), cl.Confusion(tp=400, fp=0, fn=100, tn=500)
        >>> cl.compare({"a": a, "b": b}).cost_curve()["model"].to_list()
        ['b', 'a']
        """
        if not self._has_cost_curve:
            raise InputError("A cost curve needs a binary problem, with rows of both classes in each test set.")
        return cheapest_models.cost_curve(self._models)

    @property
    def _has_cost_curve(self) -> bool:
        return all(model._baseline.nothing.by_class("cases").all() for model in self._models.values())

    @cached_property
    def never_best(self) -> list[str]:
        """The models that are not cheapest on these rows for any costs or prevalence, not even in a tie."""
        return cheapest_models.never_best(self._models, self.cost_curve())

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Those that all models share, once; the others under their model's name."""
        each = {name: (self._choices.get(name) or model).findings for name, model in self._models.items()}
        each = {name: tuple(f for f in own if f.code != "miscalibrated") for name, own in each.items()}
        shared = [finding for finding in next(iter(each.values())) if all(finding in own for own in each.values())]
        if self._unlike_populations:
            message = (
                f"The test sets differ in {self._mix}, so only metrics that do not depend on the mix of the classes "
                f"are compared: give {option(self._mix)} for the rest."
            )
            shared.insert(0, Finding("prevalences-differ", message))
        own = [
            Finding(f.code, f"{printable(name)}: {f.message}")
            for name, found in each.items()
            for f in found
            if f not in shared
        ]
        return (*shared, *own)

    def table(self, *metrics: str, threshold: Thresholds = None) -> pl.DataFrame:
        """A row for each model, best first, with each metric and its interval.

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
        >>> cmp.table("auc").select("model", "auc").rows()
        [('new', 1.0), ('old', 0.75)]
        """
        at, rows = self._at(threshold), []
        for name in at.ranking:
            choice = at._choices.get(name)
            row = {"model": name, "threshold": (choice or at[name]).threshold} | (
                {"status": choice.status} if choice else {}
            )
            rows.append(row | wide_row({metric: at._estimate(name, metric) for metric in metrics or at._metrics}))
        return pl.DataFrame(rows, infer_schema_length=None)

    def to_dict(self) -> dict[str, Any]:
        facts = {
            "schema": SCHEMA,
            "confidence_level": self._setting.confidence_level,
            "paired": self.paired,
            "ranked_by": self.metric,
            "ranking": self.ranking,
            "winner": self.winner,
            "models": {name: (self._choices.get(name) or model).to_dict() for name, model in self._models.items()},
            "differences": json_rows(self.differences()),
            "cost_curve": json_rows(self.cost_curve()) if self._has_cost_curve else None,
            "never_best": self.never_best if self._has_cost_curve else None,
            "findings": [finding.to_dict() for finding in self.findings],
        }
        return facts | ({"status": self.status} if self._choices else {})
