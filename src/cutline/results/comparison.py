"""Several classifiers side by side."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import polars as pl

from cutline.analysis import comparison_tables, defaults
from cutline.analysis.cheapest_models import CheapestModels
from cutline.analysis.comparison import ModelComparison, Thresholds
from cutline.analysis.model import Model
from cutline.analysis.swaps import swaps
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.wording import quoted
from cutline.decisions.goals import parse_goal
from cutline.inference.estimate import Estimate
from cutline.results.check import Check
from cutline.results.choice import Choice
from cutline.results.evaluation import Evaluation
from cutline.results.keyed import Keyed, Member
from cutline.summaries.comparison import ComparisonSummary


class Comparison(Keyed[Member]):
    """What `cutline.compare` returns. Indexing by name gives each model's own result.

    >>> import cutline as cl
    >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
    >>> cmp.ranking, cmp["old"].roc_auc, cmp.winner
    (['new', 'old'], 0.75, None)
    """

    _analysis: ModelComparison

    def __init__(self, analysis: ModelComparison) -> None:
        self._set(_analysis=analysis)

    @lazy
    def overview(self) -> ComparisonSummary:
        return ComparisonSummary(self._analysis.shown)

    @property
    def _whole(self) -> Model:
        return self._analysis.first

    def _changed(self, change: Callable[[Model], Model]) -> Self:
        return type(self)(self._analysis.changed(change))

    def __getitem__(self, name: object) -> Member:
        return self._member(self._analysis[str(name)])

    def __iter__(self) -> Iterator[str]:
        return iter(self._analysis.models)

    def __len__(self) -> int:
        return len(self._analysis.models)

    def with_threshold(self, threshold: Thresholds) -> Self:
        return type(self)(self._analysis.at(threshold))

    def as_reported(self) -> Self:
        found = defaults.for_comparison(self._analysis)
        return self if found is self._analysis else type(self)(found)

    @property
    def paired(self) -> bool:
        return self._analysis.pairing is not None

    @property
    def groups(self) -> dict[Any, Self]:
        """With `by`: the comparison in each group. `ranking`, `winner` and `difference` are about all the rows.

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 0, 1, 0], {"a": [0.9, 0.3, 0.2, 0.4], "b": [0.1, 0.6, 0.8, 0.1]}, by=list("nnss"))
        >>> {group: own.ranking for group, own in cmp.groups.items()}
        {'n': ['a', 'b'], 's': ['b', 'a']}
        """
        return {group: type(self)(own) for group, own in self._analysis.groups.items()}

    @property
    def metric(self) -> str:
        """What the models are ranked by: a goal's objective, else the cost, else the AUC, else the accuracy."""
        return self._analysis.shown.metric.name

    @property
    def ranking(self) -> list[str]:
        """The names, best first. After `choose`, those that meet the goal come before those that do not."""
        return list(self._analysis.shown.ranking)

    @property
    def winner(self) -> str | None:
        """The model that beats every other beyond chance, if one does."""
        return self._analysis.shown.winner

    @property
    def choices(self) -> dict[str, Choice]:
        """Each model's own choice, after `choose`."""
        return {name: Choice(own, Evaluation.of(own.outcome)) for name, own in self._analysis.choices.items()}

    def choose(self, goal: str, *, guarantee: bool = True) -> Self:
        """Give each model its own threshold for a goal, and compare them there.

        Each is proven at a stricter level, so the guarantee still holds for whichever model you then pick.

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 1, 0, 0], {"old": [9, 3, 4, 1.5], "new": [0.9, 0.6, 0.4, 0.1]})
        >>> cmp.choose("maximize f1").choices["new"].threshold
        0.5
        """
        return type(self)(self._analysis.choose(parse_goal(goal), guarantee))

    def difference(
        self, metric: str, a: str, b: str, *, threshold: Thresholds = None, method: str | None = None
    ) -> Estimate:
        """`a` minus `b`, with its interval and its `p_value`, not yet adjusted for other pairs.

        Each metric has one test. A `method`, such as "delong" for the AUC, makes sure that it is the one you expect.

        >>> import cutline as cl
        >>> same = cl.compare([1, 1, 0, 0], {"a": [0.9, 0.3, 0.4, 0.1], "b": [9.0, 3.0, 4.0, 1.0]})
        >>> gap = same.difference("roc_auc", "a", "b")
        >>> gap.value, gap.p_value
        (0.0, 1.0)
        """
        found = self._analysis.at(threshold).difference(self._whole.lookup(metric), str(a), str(b))
        own = found.method.partition(",")[0]
        if method is not None and found.reason is None and str(method).lower() != own:
            raise InputError(f"This difference is tested by {quoted(own)}, not {quoted(method)}. Leave out method=.")
        return found

    def differences(self, *metrics: str) -> pl.DataFrame:
        """`a` minus `b` for every pair, with p-values adjusted for the number of pairs by Holm's method.

        With `by`, for every pair in each `group`.

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
        >>> cmp.differences("auc").select("a", "b", "value").rows()
        [('old', 'new', -0.25)]
        """
        shown = self._analysis.shown
        table = comparison_tables.differences_by_group if shown.by else comparison_tables.differences
        return table(shown, self._whole.named(metrics, () if metrics else shown.tested_metrics))

    def swaps(self, old: str, new: str, *, threshold: Thresholds = None) -> pl.DataFrame:
        """The swap set: how many `rows` of each `actual` class go `from` one action `to` another under the new model.

        `share` is theirs of the population, by weight and at the prevalence. With `value=`, they have their `value`.

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.6, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
        >>> cmp.swaps("old", "new", threshold=0.5).filter(rows=1).rows()
        [('positive', 'pass', 'flag', 1, 0.25), ('negative', 'flag', 'pass', 1, 0.25)]
        """
        return swaps(self._analysis.at(threshold), str(old), str(new))

    def check(self, requirement: str, *, baseline: str, threshold: Thresholds = None, guarantee: bool = True) -> Check:
        """Whether each other model minus the `baseline` meets a requirement, such as "roc_auc >= -0.01".

        With `by`, it must hold in every group.

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
        >>> cmp.check("roc_auc >= -0.01", baseline="old").status
        'unproven'
        """
        at = self.with_threshold(threshold)
        return Check(self._analysis.at(threshold).check(requirement, str(baseline), guarantee), at, at.overview)

    @property
    def _cheapest_models(self) -> CheapestModels:
        if self._analysis.cheapest is None:
            raise InputError("A cost curve needs a binary problem, with labelled rows of both classes and every kind.")
        return self._analysis.cheapest

    def cost_curve(self) -> pl.DataFrame:
        """Which `model`, at which threshold, is cheapest over each range of costs and of prevalence.

        The columns are those of `Evaluation.cost_curve`. A model that never appears is never the best.

        >>> import cutline as cl
        >>> a, b = cl.Confusion(tp=500, fp=100, fn=0, tn=400), cl.Confusion(tp=400, fp=0, fn=100, tn=500)
        >>> cl.compare({"a": a, "b": b}).cost_curve()["model"].to_list()
        ['b', 'a']
        """
        return self._cheapest_models.curve.clone()

    @property
    def never_best(self) -> list[str]:
        """The models that are not cheapest on these rows for any costs or prevalence, not even in a tie."""
        return list(self._cheapest_models.never_best)

    def table(self, *metrics: str, threshold: Thresholds = None) -> pl.DataFrame:
        """A row for each model, best first, with each metric and its interval. With `by`, in each `group`.

        >>> import cutline as cl
        >>> cmp = cl.compare([1, 1, 0, 0], {"old": [0.9, 0.3, 0.4, 0.1], "new": [0.9, 0.6, 0.4, 0.1]})
        >>> cmp.table("auc").select("model", "auc").rows()
        [('new', 1.0), ('old', 0.75)]
        """
        shown = self._analysis.at(threshold).shown
        table = comparison_tables.models_by_group if shown.by else comparison_tables.models
        return table(shown, self._whole.named(metrics, shown.metrics))
