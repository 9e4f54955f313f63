"""A classifier of many classes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from cutline.analysis import class_findings
from cutline.analysis.binary import BinaryModel, DecidedModel, ScoredModel
from cutline.analysis.derived import Undefined
from cutline.analysis.findings import FEW
from cutline.analysis.model import Claim, Model, Threshold
from cutline.basics.arrays import Array, ratio
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.wording import distinct_names
from cutline.counts.columns import ColumnRows, ColumnSample
from cutline.counts.contingency import PREDICTED, ContingencyTable
from cutline.counts.model_scores import ModelScores
from cutline.decisions.cheapest import cheapest_decisions
from cutline.decisions.goals import Condition
from cutline.decisions.rule import Origin
from cutline.engines.dataset import Dataset, MulticlassDataset
from cutline.inference.base import Inference
from cutline.inference.class_matrix import ClassInference
from cutline.inference.class_scores import ClassScoreInference
from cutline.inference.guesses import Guessing
from cutline.inference.one_vs_rest import OneVsRest
from cutline.inference.scenario import Scenario
from cutline.inference.scores import ScoreInference
from cutline.inputs.binary import Classes
from cutline.inputs.metadata import Metadata
from cutline.inputs.population import Population, as_priors
from cutline.inputs.request import CLUSTER, STRATUM, TRUTH, Key
from cutline.metrics import multiclass, names
from cutline.metrics.record import Metric
from cutline.metrics.threshold import review_rate

_AVERAGED = [f"{how}_{of}" for of in ("precision", "sensitivity", "f1", "specificity") for how in multiclass.AVERAGES]
_SHARES_OF_ROWS = (multiclass.accuracy, multiclass.error_rate)


@dataclass(frozen=True, kw_only=True, eq=False)
class MulticlassModel(Model):
    mix_option = "priors"

    # With probabilities in memory, it has an entry for each case.
    cells: ContingencyTable
    population: Population
    # The rows that have its probabilities, and its name there.
    probabilities: tuple[ColumnSample, str] | None = None
    # Whether the columns were logits, if the user said.
    logits: bool | None = None
    # In one group of many, what the priors of all groups together make of each class's weights.
    factors: Array | None = None
    # For the cheapest decisions: the shares that the probabilities hold for, and the population to decide for.
    costing: tuple[Array, Population] | None = None

    @staticmethod
    def lookup(name: str) -> Metric:
        return review_rate if name == review_rate.name else multiclass.lookup(name)

    @classmethod
    def of(cls, dataset: MulticlassDataset, name: str, scenario: Scenario, population: Population) -> Self:
        sample = dataset.sample
        return cls(
            name=name,
            scenario=scenario,
            metadata=dataset.metadata,
            missing=dataset.missing,
            abstained=dataset.abstained.table(name) if dataset.abstained else None,
            cells=_own_cells(sample.cells, name),
            population=population,
            probabilities=(sample, name)
            if isinstance(sample, ColumnSample) and name in dataset.schema.tables
            else None,
            logits=dataset.schema.logits,
        )

    def on(self, dataset: Dataset) -> Self:
        assert isinstance(dataset, MulticlassDataset)
        moved = self.of(dataset, self.name, self.scenario, self.population)
        return moved if self.costing is None else moved.decided_for(self.costing)

    def at(self, threshold: Threshold, origin: Origin = "given") -> Self:
        raise InputError("A threshold is for the scores of two classes, and this is an evaluation of many.")

    def restated(self, mix: object) -> Self:
        return replace(self, population=replace(self.population, priors=as_priors(mix, self.labels)), factors=None)

    def within(self, class_weights: Array) -> Self:
        assert self.population.priors is not None
        factors = ratio(self.population.priors * class_weights.sum(), class_weights, 0)
        return replace(self, population=replace(self.population, priors=None), factors=factors)

    @property
    def states_own_mix(self) -> bool:
        return self.population.priors is not None

    def cheapest(self) -> Self:
        self.scores_for("The cheapest decision")
        self.inference(multiclass.expected_cost)
        return self.decided_for((self.class_weights / self.class_weights.sum(), self.population))

    def decided_for(self, costing: tuple[Array, Population]) -> Self:
        scores = self.scores_for("The cheapest decision")
        if scores.improper:
            raise InputError(f"The cheapest decision needs probabilities, but {scores.improper}.")
        assert self.probabilities is not None
        sample, name = self.probabilities[0].mapped(partial(_cheapest, costing)), scores.model
        return replace(self, cells=_own_cells(sample.cells, name), probabilities=(sample, name), costing=costing)

    @property
    def labels(self) -> tuple[object, ...]:
        return self.population.labels

    @lazy
    def class_names(self) -> list[str]:
        return distinct_names(self.labels)

    @lazy
    def counts(self) -> ContingencyTable:
        """The test set's, with one entry for each cell of the matrix. Rows whose class is a guess are in none."""
        known = self.cells.take(self.cells["guess"] == 0) if self.has_guesses else self.cells
        return known.only(TRUTH, PREDICTED)

    def _restated(self, cells: ContingencyTable) -> ContingencyTable:
        return cells if self.factors is None else cells.reweighted(self.factors)

    @lazy
    def matrix(self) -> ClassInference:
        cells = self.cells.only(TRUTH, PREDICTED, CLUSTER, STRATUM)
        return ClassInference(self._restated(cells), self.population, self.scenario)

    @lazy
    def scores(self) -> ClassScoreInference | None:
        if self.probabilities is None:
            return None
        sample, name = self.probabilities
        sample = sample if self.factors is None else sample.reweighted(self.factors)
        return ClassScoreInference(sample, name, self.population, self.scenario)

    @lazy
    def each_class(self) -> OneVsRest:
        return OneVsRest(self.matrix.cells, self.population, self.scenario)

    @lazy
    def unknown_scale(self) -> str:
        """Why the columns cannot be ranked across rows, if they cannot. Each row's logits have their own offset."""
        if self.scores is None or self.logits is not None or self.scores.within_unit_range:
            return ""
        say = spelled("logits=True for a softmax, or logits=False", "--logits for a softmax, or --no-logits")
        return f"some scores lie outside [0, 1] and may be logits: say {say} if each column stands alone"

    def scores_for(self, purpose: str) -> ClassScoreInference:
        if self.scores is None:
            how = spelled("Pass cl.multiclass a column of them for each class", "Name their columns with --proba")
            raise InputError(f"{purpose} needs probabilities, and there are only predicted labels. {how}.")
        return self.scores

    def inference(self, metric: Metric) -> Inference:
        if metric is review_rate:
            if self.abstentions is None:
                raise InputError(
                    f"review_rate is the share of abstentions, which need {option('unmatched', 'abstain')}."
                )
            return self.abstentions
        if metric in multiclass.OF_A_SCALE and not self.population.ordered:
            raise InputError(
                f"{metric.name} needs the classes' order. List them from low to high with {option('labels')}."
            )
        if metric.priced and self.population.costs is None:
            raise InputError(f"expected_cost needs a matrix of costs: give {spelled('costs=', '--cost-matrix')}.")
        inference = self.matrix if metric.kind == "threshold" else self._of_scores(metric)
        if not self.has_guesses:
            return inference
        if metric not in _SHARES_OF_ROWS or self.population.priors is not None or self.factors is not None:
            return Guessing(inference)
        guess, right = self.cells["guess"], self.cells.keys[TRUTH] == self.cells.keys[PREDICTED]
        down, up = (float(guess[own].sum() / self.cells["weight"].sum()) for own in (right, ~right))
        return Guessing(inference, (down, up) if metric is multiclass.accuracy else (up, down))

    def _of_scores(self, metric: Metric) -> Inference:
        scores = self.scores_for(metric.name)
        # A top-k accuracy only orders the classes within a row.
        if self.unknown_scale and metric.among is None:
            return Undefined(self.unknown_scale, self.scenario, (self.rows, "rows"))
        return scores.top_label if metric is multiclass.top_label_ece else scores

    def _class_metadata(self, place: int) -> Metadata:
        return replace(self.metadata, classes=Classes(self.labels[place], None), findings=())

    def decided_class(self, place: int) -> DecidedModel:
        """One class against the rest."""
        matrix, counted = self.each_class.matrix(place), None
        if self.population.priors is not None or self.factors is not None:
            counted = self._counted_classes[:, place]
        metadata, source = self._class_metadata(place), self.derivation("decided_class", place)
        return DecidedModel(
            scenario=matrix.scenario,
            metadata=metadata,
            source=source,
            table=matrix.table,
            counted=counted,
            abstained=self.abstained,
        )

    @lazy
    def _counted_classes(self) -> Array:
        return OneVsRest(self.counts, replace(self.population, priors=None), self.scenario).table["weight"]

    def scored_class(self, place: int) -> ScoredModel:
        """One class's column against the rest."""
        columns = self.scores_for("A class's evaluation")
        if self.unknown_scale:
            raise InputError(f"A class's column cannot be ranked, as {self.unknown_scale}.")
        scored = ModelScores.of(columns.sample.column(place), columns.model, False)
        scores = ScoreInference(scored, self.each_class.scenario_of(place))
        metadata, source = self._class_metadata(place), self.derivation("scored_class", place)
        return ScoredModel(scenario=scores.scenario, metadata=metadata, source=source, scores=scores)

    def one_class(self, place: int) -> BinaryModel:
        """With its scores, if they can be ranked."""
        return self.decided_class(place) if self.scores is None or self.unknown_scale else self.scored_class(place)

    def required(self, name: str) -> Metric:
        return _of_all_or_each(name)

    def claims(self, conditions: Sequence[Condition]) -> list[Claim]:
        """A metric without an average must hold in every class."""
        claims = []
        for condition in conditions:
            if isinstance(condition.metric, multiclass.ClassMetric) or condition.metric is review_rate:
                claims.append(Claim(condition, self.inference(condition.metric)))
            else:
                each = enumerate(self.class_names)
                claims += [Claim(condition, self.each_class.matrix(place), name) for place, name in each]
        return claims

    def cautions(self, asked: Collection[Metric]) -> Iterator[Finding]:
        yield from class_findings.of_classes(self.matrix, self.each_class.table, asked)
        if not self.has_guesses:
            yield from class_findings.of_baseline(self.matrix, asked)
        if self.scores is not None and any(metric.kind == "threshold" for metric in asked):
            yield from class_findings.of_ties(self.scores.tied_rows)

    @lazy
    def class_rows(self) -> Array:
        return self.counts.by_class("cases", len(self.labels))

    @lazy
    def has_guesses(self) -> bool:
        return "guess" in self.cells.sums and bool(self.cells["guess"].any())

    @lazy
    def class_weights(self) -> Array:
        return self.counts.by_class("weight", len(self.labels))

    @property
    def mix(self) -> Array:
        return self.matrix.shares if self.population.priors is None else self.population.priors

    @property
    def clustered(self) -> bool:
        return CLUSTER in self.cells.keys

    @property
    def too_small(self) -> bool:
        return self.rows < max(FEW, 2 * int(np.count_nonzero(self.class_rows)))

    @lazy
    def metrics(self) -> list[Metric]:
        shown = ["accuracy", "error_rate", "balanced_accuracy", "kappa", "mcc", *_AVERAGED]
        if self.abstained is not None:
            shown.append("review_rate")
        if self.population.ordered:
            shown += ["linear_kappa", "quadratic_kappa"]
        if self.population.costs is not None:
            shown.append("expected_cost")
        if self.probabilities is not None:
            shown += [f"top_{k}_accuracy" for k in (2, 3, 5) if k < len(self.labels)]
            shown += ["log_loss", "macro_roc_auc", "weighted_roc_auc", "top_label_ece"]
        return [self.lookup(name) for name in shown]

    def available(self, *names: str) -> list[Metric]:
        return [metric for metric in map(self.lookup, names) if metric in self.metrics]

    @property
    def compared_metrics(self) -> list[Metric]:
        of_decisions = ("accuracy", "balanced_accuracy", "macro_f1", "kappa", "mcc")
        return self.available("expected_cost", *of_decisions, "log_loss", "macro_roc_auc", "review_rate")

    @property
    def watched_metrics(self) -> list[Metric]:
        return self.available("balanced_accuracy")

    @property
    def group_metrics(self) -> list[Metric]:
        return self.available("accuracy", "balanced_accuracy", "macro_f1", "expected_cost", "review_rate")


def _of_all_or_each(name: str) -> Metric:
    binary = names.find(name)
    if binary is not None and binary.kind == "threshold" and multiclass.find(name) is None:
        return binary
    return multiclass.lookup(name)


def _own_cells(cells: ContingencyTable, model: str) -> ContingencyTable:
    own = {key: cells.keys[key] for key in (TRUTH, CLUSTER, STRATUM) if key in cells.keys}
    return replace(cells, keys=own | {PREDICTED: cells.keys[Key("prediction", model)]})


def _cheapest(costing: tuple[Array, Population], rows: ColumnRows) -> ColumnRows:
    """For every model at once, so that their entries still line up where rows are pooled by their decisions."""
    decided = {Key("prediction", name): cheapest_decisions(own, *costing) for name, own in rows.scores.items()}
    return replace(rows, cells=replace(rows.cells, keys=rows.cells.keys | decided))
