"""Several classifiers side by side."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import printable, quoted
from cutline.decisions.gate import Status
from cutline.decisions.goals import parse_goal
from cutline.inference.estimate import Estimate
from cutline.results import cheapest_models
from cutline.results.base import SCHEMA, json_rows, wide_row
from cutline.results.choice import Choice
from cutline.results.confusion import Confusion
from cutline.results.contest import Contest, Thresholds
from cutline.results.curves import exact_float
from cutline.results.evaluation import Evaluation
from cutline.results.options import check_already_decided
from cutline.results.pairing import Pairing

_OF_SCORES = ("roc_auc", "average_precision")
_OF_DECISIONS = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision", "f1")


class Comparison(Contest):
    """What `cutline.compare` returns. Indexing by name gives each model's own result.

    >>> import cutline as cl
    >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
    >>> cmp.ranking, cmp["old"].roc_auc, cmp.winner
    (['new', 'old'], 0.75, None)
    """

    def __init__(
        self, models: Mapping[str, Any], pairing: Pairing, choices: Mapping[str, Choice] | None = None
    ) -> None:
        self._set(_models=dict(models), _pairing=pairing, _choices=dict(choices or {}))
        self._set(_about=self._first._about)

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
            str(name): self[name]._at_default(value)
            for name, value in given.items()
            if isinstance(self[name], Evaluation)
        }
        for value in () if moved else given.values():
            check_already_decided(value)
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

    def _rows(self, name: str) -> float:
        return float(self[name]._baseline.nothing["cases"].sum())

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
    def _better(self) -> int:
        goal = parse_goal(next(iter(self._choices.values())).goal) if self._choices else None
        return (
            self._lookup(self.metric).better
            if goal is None
            else goal.sign
            if goal.objective
            else goal.conditions[0].sign
        )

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
        at = self._at(threshold)
        rows: list[dict[str, Any]] = []
        for name in at.ranking:
            choice = at._choices.get(name)
            row = {"model": name, "threshold": (choice or at[name]).threshold} | (
                {"status": choice.status} if choice else {}
            )
            rows.append(row | wide_row({metric: at._estimate(name, metric) for metric in metrics or at._metrics}))
        if any(isinstance(row["threshold"], float) for row in rows):
            rows = [row | {"threshold": exact_float(row["threshold"])} for row in rows]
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
