"""Classifiers of two classes: by their decisions, or by their scores."""

import math
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cutline.analysis import findings, missing
from cutline.analysis.model import Model, Threshold
from cutline.analysis.ruling import pooled_rule, pooled_table, rule_on
from cutline.basics.arrays import Array, ratio
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.typed import number
from cutline.basics.wording import quoted
from cutline.counts.band import BandTable
from cutline.counts.model_scores import ModelScores
from cutline.counts.strays import matrix_with_strays
from cutline.counts.table import CountTable, trivial_rules
from cutline.decisions.baseline import Baseline, TrivialInference
from cutline.decisions.calibration import CalibrationVerdict, judge_calibration
from cutline.decisions.choosing import check_metrics
from cutline.decisions.rule import DecisionRule, Origin
from cutline.engines.dataset import BinaryDataset, Dataset
from cutline.inference.band import BandInference
from cutline.inference.base import Inference
from cutline.inference.calibration_line import left_out
from cutline.inference.guesses import NO_LABELS, Guessing
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import CUSTOMARY, Scenario
from cutline.inference.scores import ScoreInference
from cutline.inputs.binary import Classes
from cutline.metrics import names
from cutline.metrics.band import OF_A_BAND
from cutline.metrics.intervals import Line
from cutline.metrics.ranking import average_precision, roc_auc
from cutline.metrics.record import Metric, of_kind
from cutline.metrics.threshold import (
    accuracy,
    balanced_accuracy,
    expected_cost,
    f1,
    precision,
    review_rate,
    sensitivity,
    specificity,
    value_recall,
)
from cutline.policies.deciding import Decider

ASSUMED_THRESHOLD = 0.5
# An interval is not safe far out in its tails for fewer cases of a class.
_FEWEST_OF_A_CLASS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class BinaryModel(Model):
    mix_option = "prevalence"
    lookup = staticmethod(names.lookup)

    @property
    @abstractmethod
    def baseline(self) -> Baseline: ...

    @property
    @abstractmethod
    def decided(self) -> "DecidedModel | None":
        """Its decisions, unless it has only scores and no rule."""

    def showing(self, names: Sequence[str], methods: Collection[str]) -> Self:
        if unknown := sorted(set(methods) - set(CUSTOMARY)):
            raise InputError(f"{option('method')} is 'delong' or 'wilson', but is {quoted(unknown[0])}.")
        if "wilson" in methods and (self.clustered or self.has_guesses or not self.baseline.nothing.equally_weighted):
            raise InputError(
                "Wilson's interval is for independent rows of equal weight, and these are not. "
                f"Leave out {option('method', 'wilson')}: the usual interval allows for clusters and weights."
            )
        model = super().showing(names, ())
        check_metrics(list(model.picked), self.scenario)
        return model.under(replace(self.scenario, methods=frozenset(methods)))

    def restated(self, mix: object) -> Self:
        return self.under(replace(self.scenario, pooled=None).at(mix))

    def within(self, class_weights: Array) -> Self:
        return self.under(replace(self.scenario, pooled=(class_weights[0], class_weights[1])))

    @property
    def states_own_mix(self) -> bool:
        return self.scenario.prevalence is not None and self.scenario.pooled is None

    @property
    def classes(self) -> Classes:
        return self.metadata.classes

    @property
    def class_rows(self) -> Array:
        return self.baseline.nothing.known("cases")[2:]

    @property
    def has_guesses(self) -> bool:
        return self.baseline.nothing.has_guesses

    @property
    def class_weights(self) -> Array:
        return self.baseline.nothing.by_class("weight")

    @property
    def sample_prevalence(self) -> float:
        known = self.baseline.nothing.known("weight")[2:]
        return float(ratio(known[0], known.sum()))

    @property
    def prevalence(self) -> float:
        if self.scenario.prevalence is None or self.scenario.pooled is None:
            return self.scenario.prevalence or self.sample_prevalence
        return float(self.scenario.share_of_positives(*self.class_weights))

    @property
    def mix(self) -> Array:
        return np.array([self.prevalence, 1 - self.prevalence])

    @property
    def too_small(self) -> bool:
        return bool(self.baseline.nothing.kish_sizes.min() < _FEWEST_OF_A_CLASS)

    def available(self, *metrics: Metric) -> list[Metric]:
        """Those that it has the decisions, the scores, the costs or the values for."""
        decides, scored = isinstance(self, DecidedModel) or self.rule is not None, isinstance(self, ScoredModel)
        priced = [metric for metric in metrics if not self.scenario.lacks(metric)]
        known = [metric for metric in priced if (decides if metric.kind == "threshold" else scored)]
        return [own for own in known if own in OF_A_BAND or own.kind != "threshold"] if self.reviews else known

    @property
    def reviews(self) -> bool:
        return self.rule is not None and self.rule.review_from is not None

    @property
    def abstention_metrics(self) -> list[Metric]:
        return [] if self.abstained is None else [review_rate]

    @property
    def metrics(self) -> list[Metric]:
        of_counts = OF_A_BAND if self.reviews else [*of_kind("threshold"), value_recall]
        return self.available(
            *dict.fromkeys([*of_counts, *self.abstention_metrics, *of_kind("ranking", "probability"), *self.picked])
        )

    @property
    def compared_metrics(self) -> list[Metric]:
        of_decisions = (accuracy, balanced_accuracy, sensitivity, specificity, precision, f1, value_recall)
        return self.available(expected_cost, roc_auc, average_precision, *of_decisions, *self.abstention_metrics)

    @property
    def watched_metrics(self) -> list[Metric]:
        return self.available(roc_auc, sensitivity, specificity)

    @property
    def group_metrics(self) -> list[Metric]:
        others = self.available(*[review_rate] * self.reviews, precision, value_recall, expected_cost)
        return self.watched_metrics + others + self.abstention_metrics


@dataclass(frozen=True, kw_only=True, eq=False)
class DecidedModel(BinaryModel):
    """A confusion matrix. Its `rule` is the one that gave it, if one did."""

    table: CountTable
    # Flagging nothing and everything. They follow from the table unless the costs differ by row.
    trivial: tuple[CountTable, CountTable] | None = None
    # The test set's cells, where the table's weights stand for a stated mix of classes.
    counted: Array | None = None
    # For a review band: the matrix at `review_from`.
    lower: CountTable | None = None

    @classmethod
    def of(cls, dataset: BinaryDataset, name: str, scenario: Scenario) -> Self:
        table = matrix_with_strays(dataset.sample.table(name))
        trivial = trivial_rules(dataset.sample.totals(), table.maxima) if scenario.costs_vary else None
        metadata, gaps = dataset.metadata, dataset.missing
        abstained = dataset.abstained.table(name) if dataset.abstained else None
        return cls(
            name=name,
            scenario=scenario,
            table=table,
            trivial=trivial,
            metadata=metadata,
            missing=gaps,
            abstained=abstained,
        )

    def on(self, dataset: Dataset) -> Self:
        assert isinstance(dataset, BinaryDataset)
        return self.of(dataset, self.name, self.scenario)

    @lazy
    def matrix(self) -> MatrixInference:
        certain = self.rule is not None and self.rule.trivial
        return (TrivialInference if certain else MatrixInference)(self.table, self.scenario)

    @lazy
    def band(self) -> BandInference | None:
        if self.lower is None or self.rule is None:
            return None
        return BandInference(
            BandTable(self.table, self.lower), self.scenario, self.rule.review_from == self.rule.threshold
        )

    @lazy
    def baseline(self) -> Baseline:
        names = self.table.sums.keys() & {"cases", "weight", "square", "guessed", "guess"}
        totals = [{name: self.table.by_class(name)[side] for name in names} for side in (0, 1)]
        return Baseline(*(self.trivial or trivial_rules(totals, self.table.maxima)), self.scenario)

    @property
    def decided(self) -> Self:
        return self

    @property
    def clustered(self) -> bool:
        return self.table.clusters is not None

    @property
    def cells(self) -> list[float]:
        """The test set's tp, fp, fn and tn, whatever the prevalence: integers, unless weights made fractions."""
        cells = self.table.known("weight") if self.counted is None else self.counted
        if self.lower is not None:
            cells = np.concatenate([cells[:2], self.lower.known("weight")[2:]])
        return [int(cell) if cell == int(cell) and cell < 2**63 else cell for cell in cells.tolist()]

    @property
    def abstained_cells(self) -> list[float] | None:
        """The positives and the negatives that got no answer."""
        if self.abstained is None or not isinstance(whole := self.worst_case or self, DecidedModel):
            return None
        if self.source is None:
            return self.abstained.known("weight")[:2].tolist()
        # A flipped matrix, or one class of many, has other classes than that table.
        return (whole.table.by_class("weight") - self.table.by_class("weight")).clip(0).tolist()

    @property
    def savings(self) -> float:
        return self.baseline.cheaper.saved(self.value(expected_cost))

    def inference(self, metric: Metric) -> Inference:
        if metric.kind != "threshold":
            source = spelled("cl.evaluate(y_true, y_score)", "--score")
            raise InputError(f"{metric.name} needs scores, and a confusion matrix has none. Use {source}.")
        if metric is review_rate and self.abstentions:
            return self.abstentions
        return self.matrix if self.band is None else self.band.of(metric)

    def at(self, threshold: Threshold, origin: Origin = "given") -> Self:
        """Predicted labels take no threshold. One that parts 0 from 1 would change nothing, so it may stand."""
        if isinstance(threshold, Decider) or not 0 < number(threshold, "The threshold") <= 1:
            given = "A policy" if isinstance(threshold, Decider) else f"A threshold of {threshold}"
            raise InputError(
                f"{given} is for scores, and these are predicted labels. If they are scores, pass predicted=False."
            )
        return self

    def flipped(self) -> Self:
        if self.reviews:
            raise InputError("A review band cannot be flipped. Evaluate the scores with the other class as positive.")
        return replace(
            self,
            table=self.table.flipped(),
            scenario=self.scenario.flipped(),
            metadata=replace(self.metadata, classes=self.classes.flipped()),
            trivial=self.trivial and (self.trivial[1].flipped(), self.trivial[0].flipped()),
            counted=None if self.counted is None else self.counted[::-1],
            rule=None,
            source=self.derivation("flipped"),
        )

    def cautions(self, asked: Collection[Metric]) -> Iterator[Finding]:
        yield from findings.of_rows(self.baseline, self.classes, asked)
        if not self.has_guesses and not self.reviews:
            yield from findings.of_matrix(self.matrix, self.baseline, asked)
        effects = map((self.band or self.matrix).effect, self.available(*findings.few_of(asked, "threshold")))
        yield from findings.of_clusters(effects)


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoredModel(BinaryModel):
    # It has the model's scenario, and is shared by the model at every rule.
    scores: ScoreInference
    # For logits: their sigmoids.
    chances: ScoreInference | None = None

    @classmethod
    def of(cls, dataset: BinaryDataset, name: str, scenario: Scenario) -> Self:
        scores = ScoreInference(ModelScores.of(dataset.sample, name, name in dataset.schema.reversed), scenario)
        model = cls(name=name, scenario=scenario, scores=scores, metadata=dataset.metadata, missing=dataset.missing)
        if dataset.probabilities is None:
            return model
        chances = ModelScores.of(dataset.probabilities, name, name in dataset.schema.reversed)
        chances.ranking.logits = scores.ranking
        return replace(model, chances=ScoreInference(chances, scenario))

    def on(self, dataset: Dataset) -> Self:
        assert isinstance(dataset, BinaryDataset)
        return replace(self.of(dataset, self.name, self.scenario), rule=self.rule)

    def under(self, scenario: Scenario) -> Self:
        chances = self.chances and ScoreInference(self.chances.scored, scenario)
        return replace(super().under(scenario), scores=ScoreInference(self.scored, scenario), chances=chances)

    def risk_at(self, threshold: float) -> float:
        return (1 + math.tanh(threshold / 2)) / 2 if self.chances else threshold

    @property
    def as_probabilities(self) -> Self:
        """On the scale that the metrics of probabilities need."""
        return self if self.chances is None else replace(self, scores=self.chances, chances=None, rule=None)

    def at(self, threshold: Threshold, origin: Origin = "given") -> Self:
        if isinstance(threshold, Decider):
            rule = rule_on(threshold.spec, self.scored, self.classes)
        else:
            rule = DecisionRule(number(threshold, "The threshold"), self.scored.scale.lower_is_positive, origin)
        ranking, endless = self.scored.ranking, rule.review_from is None and math.isinf(rule.threshold)
        trivial = endless and math.isfinite(ranking.lowest) and math.isfinite(ranking.highest)
        return self.ruled_by(replace(rule, trivial=trivial))

    def ruled_by(self, rule: DecisionRule) -> Self:
        return replace(self, rule=rule, source=self.source and self.derivation("ruled_by", rule))

    @property
    def scored(self) -> ModelScores:
        return self.scores.scored

    @property
    def shown(self) -> Self:
        return self._assumed if self.rule is None and (self.chances or self.scored.within_unit_range) else self

    @lazy
    def _assumed(self) -> Self:
        return self.at(0 if self.chances else ASSUMED_THRESHOLD, "assumed")

    @lazy
    def baseline(self) -> Baseline:
        return Baseline(*trivial_rules(self.scored.ranking.totals, self.scored.ranking.maxima), self.scenario)

    @lazy
    def decided(self) -> DecidedModel | None:
        return None if self.rule is None else self.decided_by(self.rule)

    def decided_by(self, rule: DecisionRule) -> DecidedModel:
        return DecidedModel(
            name=self.name,
            scenario=self.scenario,
            metadata=self.metadata,
            rule=rule,
            source=self.derivation("decided_by", rule),
            table=self.scored.table(self.scored.scale.cut(rule.threshold)),
            lower=None if rule.review_from is None else self.scored.table(self.scored.scale.cut(rule.review_from)),
            trivial=(self.baseline.nothing, self.baseline.everything),
        )

    def decided_together(self, groups: Sequence[DecidedModel]) -> DecidedModel:
        """The decisions of all its groups, in their order, where each has its own rule."""
        rules = [own.rule for own in groups if own.rule]
        table = pooled_table(self.scored, [rule.threshold for rule in rules], [own.table for own in groups])
        lowers = [own.lower for own in groups if own.lower]
        return DecidedModel(
            name=self.name,
            scenario=self.scenario,
            metadata=self.metadata,
            rule=pooled_rule(rules[0]),
            table=table,
            lower=pooled_table(self.scored, [rule.cuts[0] for rule in rules], lowers) if lowers else None,
            trivial=(self.baseline.nothing, self.baseline.everything),
        )

    @property
    def clustered(self) -> bool:
        return self.scored.clustered_rows is not None

    @lazy
    def calibration(self) -> CalibrationVerdict:
        if self.label_bias:
            return CalibrationVerdict("unproven", f"These rows cannot show it, as {missing.BIASED}.")
        if self.has_guesses:
            return CalibrationVerdict("unproven", f"These rows cannot show it, as {NO_LABELS}.")
        return judge_calibration(self.chances or self.scores)

    @lazy
    def has_guesses(self) -> bool:
        return any(totals.get("guess") for totals in self.scored.ranking.totals)

    def inference(self, metric: Metric) -> Inference:
        if metric.kind == "probability" and self.chances:
            return self.as_probabilities.inference(metric)
        if metric.kind != "threshold":
            return Guessing.of_scores(self.scores, metric, self.baseline.nothing) if self.has_guesses else self.scores
        if self.decided is None:
            how = spelled(
                "Use .at(0.5), pass threshold=, or let .choose(...)", "Add --threshold, or let `cutline choose`"
            )
            raise InputError(f"{metric.name} needs a threshold. {how} find one.")
        return self.decided.inference(metric)

    def cautions(self, asked: Collection[Metric]) -> Iterator[Finding]:
        found = [*self.ranking_cautions(), *findings.of_two_values(self.scores), *self.left_out(asked)]
        if not findings.two_valued(self.scores):
            found += self.miscalibration(asked)
        found += findings.of_rows(self.baseline, self.classes, asked)
        found += findings.of_clusters(self.scores.effect(metric) for metric in findings.few_of(asked, "ranking"))
        if self.decided is not None and findings.few_of(asked, "threshold"):
            found += findings.of_threshold(self.scores, None if self.chances else self.threshold)
            found += self.decided.cautions(asked)
        return findings.first_of_each_code(found)

    def left_out(self, asked: Collection[Metric]) -> tuple[Finding, ...]:
        scored = (self.chances or self.scores).scored
        fitted = scored.within_unit_range and any(isinstance(metric.interval, Line) for metric in asked)
        return left_out(scored.ranking.bins) if fitted else ()

    def own_rule(self, metric: Metric) -> DecisionRule | None:
        """Where these rows put the threshold of a metric such as sensitivity@specificity=0.9."""
        threshold = None if self.has_guesses else self.scores.threshold_of(metric)
        return None if threshold is None else DecisionRule(threshold, self.scored.scale.lower_is_positive, "given")

    def ranking_cautions(self) -> list[Finding]:
        return [] if self.has_guesses else list(findings.of_ranking(self.scores, self.classes, self.name))

    def miscalibration(self, asked: Collection[Metric]) -> list[Finding]:
        scores = self.chances or self.scores
        defined = [metric for metric in asked if metric.kind == "probability" and not scores.reason(metric)]
        if not defined or self.calibration.status != "miscalibrated":
            return []
        message = f"As probabilities, the scores cannot be taken at face value. {self.calibration.reason}"
        return [Finding("miscalibrated", message)]
