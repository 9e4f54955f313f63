"""The unbroken run of thresholds around a choice that are about as good as it."""

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.search import Look, flagging_between
from cutline.counts.table import COST_SUMS, FN, FP, TN, TP, CountTable, trivial_rules
from cutline.decisions.choosing import Chooser, Pick
from cutline.decisions.cost_curves import TOLERANCE
from cutline.inference.distributions import z_score
from cutline.metrics.threshold import expected_cost


class Equivalence:
    """A threshold is about as good if it keeps the conditions, and its paired loss plus a standard error is small."""

    def __init__(self, chooser: Chooser) -> None:
        self.chooser, self.chosen, self.objective = chooser, chooser.table, chooser.goal.objective
        if self.objective is not None:
            self._best = float(chooser.objective(self.chosen))
            self._margin = self._tolerated_loss()

    def thresholds(self) -> tuple[float, float]:
        ends = self._end(-1), self._end(1)
        return min(ends), max(ends)

    def _end(self, direction: int) -> float:
        """Towards more flags for +1, and fewer for -1."""
        search, start = self.chooser.search, float(self.chosen.flagged_cases)

        def distance(table: CountTable) -> Array:
            return direction * (table.flagged_cases - start)

        def nearest_worse(look: Look) -> Array:
            beyond = (look(distance) > 0) & self._may_be_worse(look)
            return np.where(beyond, look(lambda table: -distance(table)), -np.inf)

        worse = search.best(nearest_worse)
        reach = np.inf if worse is None else -worse[1] - 0.5
        fewest, most = sorted((start, start + direction * reach))
        furthest = search.best(lambda look: np.where(flagging_between(look, fewest, most), look(distance), -np.inf))
        assert furthest is not None
        return Pick.at(search, furthest[0]).as_typed(self.chooser.scored.scale)

    def _may_be_worse(self, look: Look) -> Array:
        doubts = [proof.may_fail(look) for proof in self.chooser.proofs]
        if self.objective is not None:
            with np.errstate(invalid="ignore"):
                loss = look(lambda table: self._best - self.chooser.objective(table))
                doubts.append(~(loss + look(self._paired_error) <= self._margin))
        return np.logical_or.reduce(doubts)

    def _tolerated_loss(self) -> float:
        """No more than the sample can resolve of the objective, or than a tenth of its distance from a trivial rule."""
        assert self.objective is not None
        chooser, ranking = self.chooser, self.chooser.scored.ranking
        tail = chooser.scenario.alpha / 2
        worst = chooser.goal.sign * float(chooser.inference.bound(self.objective, tail, -chooser.goal.sign))
        trivial = np.nan_to_num([chooser.objective(rule) for rule in trivial_rules(ranking.totals, ranking.maxima)])
        distance = min(abs(self._best - value) for value in trivial.tolist())
        return min((self._best - worst) / z_score(tail), TOLERANCE * distance) + 1e-12 * abs(self._best)

    def _paired_error(self, table: CountTable) -> Value:
        """The standard error of the loss, which comes from the rows between the two thresholds alone."""
        scenario = self.chooser.scenario

        def between(name: str) -> Array:
            return np.abs(np.moveaxis(table[name], 0, -1) - self.chosen[name])

        if self.objective is expected_cost and scenario.costs_vary:
            cells = sum(between(name) for name in COST_SUMS if name.endswith("2"))
            squares = np.add(*np.split(np.asarray(cells), 2, axis=-1))
            slopes = np.array(scenario.multipliers(*self.chosen.by_class("weight")))
        elif self.objective and self.objective.valued:
            squares, slopes = between("value2")[..., :2], ratio(np.array([1.0, 0]), self.chosen.by_class("value"))
        else:
            squares, slopes = between("square")[..., :2], self._slopes()
        return np.sqrt(squares @ (np.nan_to_num(slopes, posinf=0, neginf=0) ** 2 * self.chooser.effect))

    def _slopes(self) -> Array:
        """How the objective moves when a unit of each class's weight changes its decision."""
        cells = self.chosen["weight"]
        steps = 1e-6 * self.chosen.by_class("weight")
        slopes = []
        for step, pair in zip(steps, ([TP, FN], [FP, TN]), strict=True):
            moved = cells.copy()
            moved[pair] += [step, -step] if cells[pair[1]] > cells[pair[0]] else [-step, step]
            change = self.chooser.objective(CountTable.of_cases(moved / cells.sum())) - self._best
            # What is left of a class that the objective ignores is rounding.
            slopes.append(change / step if abs(change) > 1e-14 * abs(self._best) and step else 0.0)
        return np.array(slopes)
