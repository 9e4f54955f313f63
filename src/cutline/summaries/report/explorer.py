"""What the controls work on: the counts at each stop, the library's formulas, and the charts that follow them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from cutline.analysis import policies
from cutline.analysis.binary import BinaryModel, DecidedModel, ScoredModel
from cutline.analysis.choice import ThresholdChoice
from cutline.analysis.defaults import CHEAPEST
from cutline.analysis.stops import Stops, full_maxima, largest_amounts
from cutline.basics.lazy import lazy
from cutline.basics.wording import printable
from cutline.counts.table import COST_SUMS
from cutline.decisions.gate import ConditionResult
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import CELLS, Costs, RowCost
from cutline.metrics.band import AT_REVIEW_FROM, AT_THRESHOLD, OF_A_BAND
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost, false_omission_rate, precision
from cutline.policies.document import as_document, as_file
from cutline.policies.spec import PolicySpec
from cutline.render.figures import INK, Curves, Layer
from cutline.render.summary import Controls, Facts, Price
from cutline.summaries.charts import populations, scores, tradeoffs
from cutline.summaries.charts.subject import Subject
from cutline.summaries.phrases import interval_title
from cutline.summaries.report import formulas
from cutline.summaries.report.cards import PRICED, outcome_names
from cutline.summaries.report.formulas import Population, TableForm

_NOT_METRICS = ("threshold", "prevalence")
# Without costs. A review that was free would take every case.
_UNIT_COSTS = Costs(fp=1, fn=1, review=0.25)


@dataclass(frozen=True)
class Standing:
    """What the library says of the rule that the controls start at."""

    # Those of its goal.
    metrics: Sequence[Metric] = ()
    conditions: Sequence[ConditionResult] = ()
    guarantee: bool = True
    policy: PolicySpec | None = None
    # Whether it is the cheapest that keeps the conditions; and whether, all the same, it is not shown to pay.
    cheapest: bool = False
    unprofitable: bool = False


class Explorer:
    def __init__(self, given: BinaryModel, asked: Sequence[Metric], standing: Standing) -> None:
        """It also shows the `asked` metrics."""
        self._costs_given, self._standing = given.scenario.costs is not None, standing
        self._costs = given.scenario.costs or _UNIT_COSTS
        self.model = model = given if self._costs_given else given.under(replace(given.scenario, costs=self._costs))
        # A band's charts are those of one threshold, with a marker for each end.
        drawn = (
            model.at(model.rule.threshold) if isinstance(model, ScoredModel) and model.rule and model.reviews else model
        )
        self._subject = Subject.of_one(drawn, _off_the_hull(model))
        self._stops = Stops(model, self._subject.series[0].sweep)
        self._words = _metric_words(model, [*standing.metrics, *asked])
        self._conditions = [own for own in standing.conditions if own.metric in self._words]
        self._populations: list[Population] = ["own", "stated"] if model.class_rows.all() else ["own"]
        self._lower_is_positive = model.rule is not None and model.rule.lower_is_positive

    def controls(self) -> Controls:
        model = self.model
        priced = PRICED | ({"review": "A review"} if model.reviews else {})
        return Controls(
            name=model.name,
            classes=model.classes.names,
            positives=model.classes.plurals[0],
            outcomes=outcome_names(model),
            metrics=self._words,
            conditions=[str(own.condition) for own in self._conditions],
            interval_title=interval_title(model.scenario.confidence_level),
            prices=[Price(cell, words, _column(getattr(self._costs, cell))) for cell, words in priced.items()],
            scored=isinstance(model, ScoredModel),
            reviews=model.reviews,
            lower_is_positive=self._lower_is_positive,
            both_classes=bool(model.class_rows.all()),
            weighted=self._stops.counts.weighted,
            costs_given=self._costs_given,
            saves=isinstance(model, ScoredModel) or self._standing.policy is not None,
            figures=self._figures,
            data=self._of_stops() | self._of_scenario() | self._of_metrics() | self._of_policy(),
            formulas=dict(self._formulas()),
        )

    @lazy
    def _figures(self) -> list[Curves]:
        return [replace(figure, notes=()) for figure in _figures(self._subject, self.model.reviews)]

    @lazy
    def _form(self) -> TableForm:
        scenario = self.model.scenario
        pooled = scenario.pooled if scenario.prevalence else None
        sums = [name for name in ("cases", "weight", "square", *COST_SUMS) if name in self._stops.counts.sums]
        by_row = tuple(isinstance(cost, RowCost) and bool(cost.factor or cost.constant) for cost in self._costs.cells)
        own = Scenario(prevalence=scenario.prevalence if pooled else None, pooled=pooled)
        return TableForm(tuple(sums), by_row, self.model.reviews, own)

    def _formulas(self) -> Iterator[tuple[str, str]]:
        form, alpha = self._form, self.model.scenario.alpha
        drawn = (name for figure in self._figures for layer in figure.layers if layer.live for name in layer.columns)
        names = tuple(name for name in dict.fromkeys([*self._words, *drawn]) if name not in _NOT_METRICS)
        ends = {"low": (alpha / 2, LOW), "high": (alpha / 2, HIGH)}
        limits = [(f"{name} {end}", lookup(name), *level, False) for name in self._words for end, level in ends.items()]
        for place, own in enumerate(self._conditions):
            limits.append((f"condition {place}", own.condition.metric, alpha, -own.condition.sign, False))
        if any(form.by_row) and not form.reviews:
            limits += [(f"trivial {end}", expected_cost, *level, True) for end, level in ends.items()]
        for population in self._populations:
            yield f"{population} values", formulas.values(form, population, names)
            for name, *which in limits:
                yield f"{population} {name}", formulas.limit(form, population, *which)

    def _of_stops(self) -> Facts:
        stops, beyond = self._stops, -math.inf if self._lower_is_positive else math.inf
        scored = isinstance(self.model, ScoredModel)
        return {
            "name": self.model.name,
            "scored": scored,
            "reviews": self.model.reviews,
            "descending": not self._lower_is_positive,
            "start": stops.start,
            # Where a score is infinite, no threshold flags nothing.
            "first": int(scored and stops.thresholds[0] is None),
            "thresholds": [beyond if threshold is None else float(threshold) for threshold in stops.thresholds],
            "typed": [str(threshold) for threshold in stops.thresholds],
            "distinct": stops.distinct if scored else [],
            "sums": {name: self._sums(name) for name in self._form.sums},
            "anchors": [self._anchor(stop, decided) for stop, decided in stops.anchors.items()],
            "trivial": {stop: _prevalence_limits(decided) for stop, decided in stops.trivial.items()},
        }

    def _sums(self, name: str) -> list[list[float]]:
        """At each stop. Counts stay exact; squares only enter variances; and a cell with one price needs no amounts."""
        sums = self._stops.counts[name].T * (self._form.by_row if name in COST_SUMS else 1)
        digits = 7 if name in ("square", "loss2", "gain2") else 12
        return [[_shortened(total, digits) for total in cells] for cells in sums.tolist()]

    def _anchor(self, stop: int, decided: DecidedModel) -> Facts:
        effects, table = {}, decided.table
        for population in self._populations if table.clusters or table.strata else ():
            own = self._form.own if population == "own" else Scenario(prevalence=self.model.prevalence)
            stated = decided.under(replace(own, costs=self._costs))
            for name in self._words:
                effect = (stated.band or stated.matrix).effect(lookup(name)).at(self.model.scenario.alpha / 2)
                effects[f"{population} {name}"] = [[float(f"{factor:.5g}") for factor in own] for own in effect]
        maxima = [full_maxima(own).tolist() for own in (table, decided.lower or table)]
        return {"stop": stop, "maxima": maxima, "effects": effects}

    def _of_scenario(self) -> Facts:
        model, costs, scenario = self.model, self._costs, self.model.scenario
        by_row = {cell: cost for cell, cost, own in zip(CELLS, costs.cells, self._form.by_row, strict=True) if own}
        prices = {cell: 0 if isinstance(cost, RowCost) else cost for cell, cost in zip(CELLS, costs.cells, strict=True)}
        prices |= {cell: 1 if cost.constant else cost.factor for cell, cost in by_row.items()}
        extremes = scenario.extremes(precision, scenario.alpha / 2) if scenario.prevalence_estimate else []
        return {
            "prices": prices | {"review": costs.review if model.reviews else 0},
            "costsGiven": self._costs_given,
            "partlyLabelled": model.metadata.labelling is not None,
            "follows": self._follows(),
            "rowCosts": {
                cell: {"column": RowCost(cost.column).formula, "factor": cost.factor, "constant": cost.constant}
                for cell, cost in by_row.items()
            },
            "largest": largest_amounts(model.baseline, self._form.by_row).tolist(),
            "statedPrevalence": model.prevalence if model.states_own_mix else None,
            "prevalence": model.prevalence,
            "possiblePrevalences": [own.prevalence for own in extremes],
        }

    def _follows(self) -> Facts:
        """Whether the library would start at another threshold under other prices, or at another prevalence."""
        rule, metrics = self.model.rule, self._standing.metrics
        only_a_start = rule is not None and rule.origin in ("assumed", "balanced")
        return {
            "prices": only_a_start or any(own.priced for own in metrics),
            "prevalence": any(own.moves_with_prevalence for own in metrics),
        }

    def _of_metrics(self) -> Facts:
        metrics = {name: lookup(name) for name in self._words}
        return {
            "metrics": {
                name: {"moves": metric.moves_with_prevalence, "share": metric.among is not None, "range": metric.range}
                for name, metric in metrics.items()
            },
            "conditions": [
                {
                    "metric": own.metric,
                    "sign": own.condition.sign,
                    "target": own.condition.target,
                    "ofOneEnd": {**dict.fromkeys(AT_THRESHOLD, 0), **dict.fromkeys(AT_REVIEW_FROM, 1)}.get(
                        own.condition.metric
                    ),
                    "bound": own.bound,
                    "status": own.status,
                }
                for own in self._conditions
            ],
            "guarantee": self._standing.guarantee,
            "startsCheapest": self._standing.cheapest,
            "startsUnprofitable": self._standing.unprofitable,
        }

    def _of_policy(self) -> Facts:
        """The file of the chosen rule, and what a file of any other begins with."""
        model, chosen, opening = self.model, self._standing.policy, {}
        if isinstance(model, ScoredModel):
            document = as_document(PolicySpec(rule=model.rule, score_type=policies.score_type(model)))
            opening = {key: value for key, value in document.items() if key not in ("threshold", "review_from")}
        return {"policy": chosen and as_file(chosen).decode(), "policyOpening": opening}


def _shortened(total: float, digits: int) -> float:
    return int(total) if total.is_integer() and total < 2**53 else float(f"{total:.{digits}g}")


def _prevalence_limits(trivial: DecidedModel) -> list[float]:
    estimate = trivial.restated(None).interval(precision if trivial.table.flagged_cases else false_omission_rate)
    return [min(max(end, 1e-15), 1 - 1e-15) for end in (estimate.low, estimate.high)]


def _off_the_hull(model: BinaryModel) -> list[float]:
    """Costs that differ by row can be least at a threshold that is no corner of the hull."""
    if not isinstance(model, ScoredModel) or not model.scenario.costs_vary or math.isnan(model.baseline.cost):
        return []
    known = model.reviews or (model.rule is not None and model.rule.origin == "cheapest")
    return [] if known else [ThresholdChoice.of(model, CHEAPEST, None).rule.threshold]


def _metric_words(model: BinaryModel, asked: Sequence[Metric]) -> dict[str, str]:
    (positives, negatives), outcomes = model.classes.plurals, outcome_names(model)
    usual = {
        "sensitivity": f"Share of {outcomes['tp']}",
        "specificity": f"Share of {outcomes['tn']}",
        "precision": f"Flags that are {positives}",
        "npv": f"Unflagged that are {negatives}",
        "flag_rate": "Cases flagged",
        "accuracy": "Decisions right",
        "f1": "Precision and recall together",
    }
    if model.reviews:
        usual = {"review_rate": "Cases reviewed"} | {name: usual[name] for name in usual if lookup(name) in OF_A_BAND}
        usual["sensitivity"] = f"Share of {positives} flagged or reviewed"
        usual |= {"specificity": f"Share of {negatives} not flagged", "npv": f"Passed that are {negatives}"}
    others = {own.name: own.answers for own in asked if own.kind == "threshold" and not (own.priced or own.valued)}
    return usual | others | usual | {"expected_cost": "Cost per case"}


def _figures(subject: Subject, reviews: bool) -> Iterator[Curves]:
    """Only the ROC curve has a band, since no control can change that one."""
    sweep = subject.series[0].sweep
    if sweep.scored and not reviews:
        cost = _with_cheapest(scores.cost(subject))
        yield replace(cost, y=replace(cost.y, high=None))
    if sweep.scored:
        yield from (scores.thresholds(subject), scores.distributions(subject))
    if sweep.model.class_rows.all() and (sweep.scored or not reviews):
        roc, recall = tradeoffs.roc(subject, ["hull"]), tradeoffs.precision_recall(subject, band=False)
        band = f"{subject.level} intervals"
        roc = replace(roc, layers=[replace(own, label=band) if own.mark == "band" else own for own in roc.layers])
        yield from map(_with_cheapest, (roc, recall)) if sweep.scored else [roc]
        if not reviews:
            yield populations.prevalence(subject, band=False)


def _column(cost: float | RowCost) -> str:
    if isinstance(cost, RowCost) and cost.constant:
        return f"({cost!r})".replace("*", " * ")
    if not isinstance(cost, RowCost) or not cost.factor:
        return ""
    return printable(cost.column) if isinstance(cost.column, str) else "the row's own cost"


def _with_cheapest(figure: Curves) -> Curves:
    dot = next(layer for layer in figure.layers if layer.mark == "dot")
    ring = Layer("ring", pl.DataFrame(), dot.x, dot.y, INK, "cheapest", live="cheapest")
    return replace(figure, layers=[*figure.layers, ring])
