"""Many classes, with the least sure rows sent to review.

This is a choice for two classes: right against wrong answers, scored by the top probability. Its flagged rows are
those that pass unreviewed.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from cutline.analysis import findings, frames, missing
from cutline.analysis.binary import ScoredModel
from cutline.analysis.choice import ThresholdChoice
from cutline.analysis.model import Model
from cutline.analysis.multiclass import MulticlassModel
from cutline.analysis.sweep import Sweep
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import quoted
from cutline.decisions.gate import ConditionResult
from cutline.decisions.goals import Goal, goal_of
from cutline.inference.estimate import Estimate
from cutline.inputs.binary import Classes
from cutline.metrics import multiclass, names
from cutline.metrics import threshold as of
from cutline.metrics.record import Metric

_AS_TWO_CLASSES = {
    of.review_rate: of.pass_rate,
    of.accuracy: of.precision,
    of.error_rate: of.fdr,
    of.pass_rate: of.flag_rate,
}
OF_A_REVIEW = tuple(_AS_TWO_CLASSES)


def lookup(name: str) -> Metric:
    if (metric := names.find(name)) is None or metric not in OF_A_REVIEW:
        raise InputError(
            "With many classes, a goal is about review_rate, pass_rate, and the accuracy or error_rate of the rows "
            f"that are not reviewed, but this one has {quoted(name)}."
        )
    return metric


def sureness(model: Model) -> ScoredModel:
    """How well the top probability tells the right answers from the wrong ones."""
    assert isinstance(model, MulticlassModel)
    scores = model.scores_for("Reviewing the least sure rows")
    if model.unknown_scale:
        raise InputError(f"The rows cannot be ranked by their top probability, as {model.unknown_scale}.")
    return ScoredModel(
        scenario=model.scenario,
        metadata=replace(model.metadata, classes=Classes("right", "wrong"), findings=()),
        source=(model, sureness) if model.missing else None,
        scores=scores.top_label,
    )


def review_curve(model: ScoredModel) -> pl.DataFrame:
    """Of a model from `sureness`: from reviewing nothing to reviewing nearly all."""
    table = Sweep(model).table("pass_rate", "precision", intervals=True).filter(pl.col("precision").is_not_nan())
    of_accuracy = {f"accuracy{end}": f"precision{end}" for end in ("", "_low", "_high")}
    return table.reverse().select("threshold", review_rate="pass_rate", **of_accuracy, marked="marked")


@dataclass(frozen=True, eq=False)
class ReviewChoice:
    model: MulticlassModel
    goal: Goal
    # For right against wrong.
    choice: ThresholdChoice

    @classmethod
    def of(cls, model: MulticlassModel, text: str, alpha: float | None) -> Self:
        goal = goal_of(text, lookup)
        wanted = {(own.metric, own.sign) for own in goal.conditions} | {(goal.objective, goal.sign)}
        if not wanted & {(of.review_rate, -1), (of.pass_rate, 1)}:
            raise InputError(
                "The goal must bound or minimize the review, as in 'minimize review_rate where accuracy >= 0.95' or "
                "'maximize accuracy where review_rate <= 10%'."
            )
        conditions = tuple(replace(own, metric=_AS_TWO_CLASSES[own.metric]) for own in goal.conditions)
        binary = replace(goal, conditions=conditions, objective=goal.objective and _AS_TWO_CLASSES[goal.objective])
        choice = ThresholdChoice.of(sureness(model), binary, alpha)
        if choice.trivial and 0 < choice.rule.threshold < math.inf:
            # No review is needed, and so none for a new row that is less sure than any of these.
            choice = replace(choice, model=choice.model.ruled_by(replace(choice.rule, threshold=0.0)))
        return cls(model, goal, choice)

    @lazy
    def conditions(self) -> tuple[ConditionResult, ...]:
        return tuple(
            replace(result, condition=own, of="passed" if result.of == "flagged" else result.of)
            for result, own in zip(self.choice.conditions, self.goal.conditions, strict=True)
        )

    def seen(self, metric: Metric) -> Estimate:
        """On this sample."""
        return self.choice.model.interval(_AS_TWO_CLASSES[metric])

    def expected(self, metric: Metric) -> Estimate:
        """On new data."""
        return self.choice.expected(_AS_TWO_CLASSES[metric])

    @lazy
    def zones(self) -> pl.DataFrame:
        model, cases = self.choice.model, self.choice.decided.table["cases"].astype(int)
        columns = {"action": ["review", "pass"], "rows": [cases[2:].sum(), cases[:2].sum()]}
        columns["share"] = [model.value(of.pass_rate), model.value(of.flag_rate)]
        columns["accuracy"] = [model.value(of.false_omission_rate), model.value(of.precision)]
        return frames.of_columns(columns, {"action": str, "rows": int, "share": float, "accuracy": float})

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        found = [*findings.of_guarantee(self.model.clustered, self.choice.guarantee and bool(self.conditions))]
        found += findings.of_clusters(self.choice.effects)
        found += (own for own in self.model.findings([multiclass.accuracy]) if own.code != findings.NO_BETTER)
        return (*findings.first_of_each_code(found), *missing.unanswered_rows(self.model.unanswered))
