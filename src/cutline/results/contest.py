"""Named models ranked by a metric, with the tests of their differences."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import listed, nearest, quoted
from cutline.decisions.choosing import check_metrics
from cutline.decisions.gate import ConditionResult, decide, margin
from cutline.decisions.goals import Condition, parse_requirement
from cutline.inference.differences import Difference, holm
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.results import findings
from cutline.results.base import Result
from cutline.results.check import Check
from cutline.results.choice import Choice
from cutline.results.pairing import Model, Pairing

Thresholds = float | Mapping[str, float] | None

# With more models than this, only the leading metric is tested for every pair.
_MODELS_IN_FULL = 8


class Contest(Result):
    # The option that states the mix of the classes.
    _mix = "prevalence"
    _lookup = staticmethod(lookup)
    _models: dict[str, Any]
    _pairing: Pairing
    _choices: dict[str, Choice]

    @abstractmethod
    def _at(self, threshold: Thresholds) -> Self:
        """With the models at these thresholds."""

    @abstractmethod
    def _rows(self, name: str) -> float:
        """How many a model was tested on."""

    @property
    @abstractmethod
    def _shown(self) -> Self:
        """With every model at the threshold that its summary shows."""

    @property
    @abstractmethod
    def _metrics(self) -> list[str]:
        """Those that summaries show. The first is the one to rank by."""

    @property
    @abstractmethod
    def _better(self) -> int:
        """+1 if the ranking puts higher values first, and otherwise -1."""

    @property
    @abstractmethod
    def _unlike_populations(self) -> bool:
        """Whether the test sets differ in their mix of classes."""

    def __getitem__(self, name: str) -> Any:
        name = str(name)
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
    def _setting(self) -> Scenario:
        return self._first._setting

    @property
    def paired(self) -> bool:
        return self._pairing.paired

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

    def _verdict(self, condition: Condition, name: str, baseline: str, guarantee: bool, tests: int) -> ConditionResult:
        difference = self._difference(condition.metric, name, baseline)
        rows = self._rows(name)
        if isinstance(difference, str):
            verdict = decide(condition, math.nan, (lambda *_: math.nan) if guarantee else None, 0, tests)
            return replace(verdict, subject=name, reason=difference, cases=rows)
        limit = (lambda alpha, side: difference.bound(alpha, side, proof=True)) if guarantee else None
        verdict = decide(condition, difference.value, limit, self._setting.alpha, tests)
        # The distance to the bound shrinks with the root of the rows.
        room, reach = (
            abs(margin(condition, verdict.value)),
            margin(condition, verdict.value) - margin(condition, verdict.bound),
        )
        settles = verdict.status == "unproven" and room > 1e-9 and math.isfinite(reach)
        needed = math.ceil(rows * max((reach / room) ** 2, 1.01)) if settles else None
        return replace(verdict, subject=name, cases=rows, needed=needed)

    @property
    def metric(self) -> str:
        """What the models are ranked by: a goal's objective, else the cost, else the AUC, else the accuracy."""
        return self._metrics[0]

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
                row = row | {"a": best, "b": row["a"], "value": -row["value"], "low": -row["high"], "high": -row["low"]}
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
