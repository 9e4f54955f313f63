"""One classifier of many classes."""

import math
from collections.abc import Mapping, Sequence

import polars as pl

from cutline.analysis import class_tables
from cutline.analysis.binary import DecidedModel, ScoredModel
from cutline.analysis.class_calibration import ClassReliability
from cutline.analysis.class_review import sureness
from cutline.analysis.multiclass import MulticlassModel
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.options import spelled
from cutline.basics.wording import amount, cell, figure, listed, p_text, percent, printable, quoted, span
from cutline.inference.estimate import Estimate
from cutline.metrics import names
from cutline.metrics.multiclass import accuracy, error_rate, expected_cost
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Metric
from cutline.render.blocks import Page, Table, Text
from cutline.render.figures import Figure, Intervals, Matrix
from cutline.render.summary import Card, Facts, Report, Section, Verdict
from cutline.summaries import labelling, phrases
from cutline.summaries.base import ModelSummary
from cutline.summaries.binary import BinarySummary, binary_facts
from cutline.summaries.charts import intervals, matrices, tradeoffs
from cutline.summaries.charts.matrices import NO_CLASS
from cutline.summaries.charts.review import review
from cutline.summaries.charts.subject import Subject
from cutline.summaries.class_calibration import ClassCalibrationSummary
from cutline.summaries.phrases import per_thousand
from cutline.summaries.report import cards

_TOGETHER = ("accuracy", "balanced_accuracy", "macro_f1", "kappa", "mcc")
_MAIN = (
    *_TOGETHER[:3],
    "weighted_f1",
    *_TOGETHER[3:],
    "expected_cost",
    "top_3_accuracy",
    "log_loss",
    "macro_roc_auc",
    "review_rate",
)
_OF_EACH = ("precision", "recall", "f1")
_MOST_CLASSES, _WEAKEST, _PAIRS = 12, 10, 5
_MATRIX_WIDTH, _LONGEST_NAME = 78, 14


class MulticlassSummary(ModelSummary):
    model: MulticlassModel

    def __init__(self, model: MulticlassModel) -> None:
        self.model = model

    @property
    def lead(self) -> str:
        model, baseline = self.model, self.model.matrix.baseline
        if math.isnan(model.value(accuracy)):
            return f"Accuracy is undefined, as {model.matrix.reason(accuracy)}."
        if model.has_guesses:
            return f"Of 1,000 cases, {phrases.shown(model, accuracy, per_thousand)} get the right class."
        sentence = (
            f"Of 1,000 cases, {per_thousand(model.value(accuracy))} get the right class; "
            f"always saying {quoted(baseline.commonest)} gets {per_thousand(baseline.accuracy)}."
        )
        for actual, predicted, _, share in class_tables.most_confused(model, 1).rows():
            taken = "given no class" if predicted is None else f"taken for {quoted(predicted)}"
            sentence += f" The commonest mistake: {percent(share)} of {quoted(actual)} is {taken}."
        return sentence

    @property
    def rows_sentences(self) -> str:
        model, classes = self.model, len(self.model.labels)
        line = f"{labelling.rows_of(model)} in {classes:,} {'classes' if classes > 1 else 'class'}"
        line += (
            ", of those that were answered" * (model.abstained is not None)
            + phrases.dropped_clause(model.metadata.dropped)
            + "."
        )
        if model.population.priors is None and model.factors is None:
            return line
        mix = [f"{percent(share)} {printable(label, 30)}" for label, share in zip(model.labels, model.mix, strict=True)]
        return f"{line} Counts are the test set's; metrics are for {listed(mix, 6)}."

    def _of_each(self, metrics: Sequence[str] = _OF_EACH) -> pl.DataFrame:
        return class_tables.class_table(self.model, {name: names.lookup(name) for name in metrics})

    def details(self, everything: bool) -> Page:
        model, matrix = self.model, self._matrix_table()
        main = model.to_show(model.available(*_MAIN))
        estimates = self.estimates([*model.metrics, *model.picked] if everything else main)
        rows = [[name, cell(estimate.value), estimate.span] for name, estimate in estimates.items()]
        page: Page = [Text(self.rows_line), *matrix]
        page.append(Table(["", "value", phrases.interval_title(model.scenario.confidence_level)], rows))
        page += self._classes_table(everything)
        if everything or not matrix:
            page += self._confused_table(2 * _PAIRS if everything else _PAIRS)
        page += self._cost_lines()
        if everything and not math.isnan(p_value := model.matrix.accuracy_p()):
            page.append(Text(f"Accuracy against always saying the commonest class: {p_text(p_value)}, one-sided."))
        if everything and self._calibration:
            page += [Text(self._calibration.lead, "lead"), *self._calibration.details(True)]
        return page + phrases.undefined_notes(estimates)

    @lazy
    def _calibration(self) -> ClassCalibrationSummary | None:
        model = self.model
        if model.scores is None or not model.scores.within_unit_range or model.has_guesses:
            return None
        return ClassCalibrationSummary(ClassReliability.of(model))

    def _matrix_table(self) -> Page:
        """If it fits a terminal. Long names are numbered, so that they need not head the columns."""
        if len(self.model.labels) > _MOST_CLASSES:
            return []
        names, counts = [printable(label, 30) for label in self.model.labels], class_tables.with_unmatched(self.model)
        counts = counts if counts[:, -1].any() else counts[:, :-1]
        cells = [[amount(count) for count in row] for row in counts.tolist()]
        corner = "actual \\ predicted (weighted)" if self.model.cells.weighted else "actual \\ predicted"
        numbers = [f"[{place}]" for place in range(1, len(names) + 1)]
        numbered = [f"{number} {name}" for number, name in zip(numbers, names, strict=True)]
        for heads, sides in ((names, names), (numbers, numbered)):
            heads = [*heads, NO_CLASS][: counts.shape[1]]
            width = sum(2 + max(map(len, column)) for column in zip(heads, *cells, strict=True))
            if width + max(len(corner), min(max(map(len, sides)), _LONGEST_NAME)) <= _MATRIX_WIDTH:
                return [Table([corner, *heads], [[side, *row] for side, row in zip(sides, cells, strict=True)])]
        return []

    def _classes_table(self, everything: bool) -> Page:
        table, notes = self._of_each(), []
        if len(table) > _MOST_CLASSES and not everything:
            occurring = table.filter(pl.col("f1").is_not_nan())
            table = occurring.sort("f1", -pl.col("rows"), maintain_order=True).head(_WEAKEST)
            median = cell(occurring.select(pl.col("f1").median()).item())
            rest = spelled(".table() has", "--all, --table and --json have")
            note = (
                f"The {len(table)} of {len(self.model.labels):,} classes with the lowest f1, whose median is {median}."
            )
            notes.append(Text(f"{note} {rest} them all.", "aside"))
        rows = []
        for row in table.iter_rows(named=True):
            both = [(cell(row[name]), span(row[f"{name}_low"], row[f"{name}_high"])) for name in _OF_EACH[:2]]
            rows.append([str(row["class"]), f"{row['rows']:,}", *both[0], *both[1], cell(row["f1"])])
        return [Table(["", "rows", "precision", "interval", "recall", "interval", "f1"], rows), *notes]

    def _confused_table(self, pairs: int) -> Page:
        rows = [
            [str(actual), NO_CLASS if predicted is None else str(predicted), f"{count:,}", percent(share)]
            for actual, predicted, count, share in class_tables.most_confused(self.model, pairs).rows()
        ]
        return [Table(["most confused: actual", "predicted", "rows", "of the class"], rows, "<<")] if rows else []

    @lazy
    def _cheapest_cost(self) -> Estimate | None:
        model = self.model
        if model.scores is None or model.population.costs is None or model.scores.improper:
            return None
        return (model if model.costing else model.cheapest()).interval(expected_cost)

    def _cost_lines(self) -> Page:
        if self.model.population.costs is None or math.isnan(cost := self.model.value(expected_cost)):
            return []
        baseline, cheapest = self.model.matrix.baseline, self._cheapest_cost
        always = f"{figure(baseline.cost)} for always saying {quoted(baseline.cheapest)}"
        line = f"A case costs {figure(cost)}, against {always}."
        if cheapest is not None and cheapest.value != cost:
            how = spelled(".cheapest()", "--decide cheapest")
            line += (
                f" With the decisions that the probabilities make cheapest ({how}), it costs {figure(cheapest.value)}."
            )
        return [Text(line)]

    def facts(self) -> Facts:
        model, baseline, matrix = self.model, self.model.matrix.baseline, class_tables.with_unmatched(self.model)
        trivial = {"label": baseline.commonest, "accuracy": baseline.accuracy, "p_value": model.matrix.accuracy_p()}
        priced: Facts = {}
        if model.population.costs is not None:
            trivial |= {"cheapest_label": baseline.cheapest, "expected_cost": baseline.cost}
            priced["costs"] = model.population.costs[:, :-1]
        if self._cheapest_cost is not None:
            priced["cheapest"] = {"expected_cost": self._cheapest_cost.to_dict()}
        of_each = [metric for metric in model.decided_class(0).metrics if metric.name != "review_rate"]
        bounds = {metric: model.each_class.bounds(metric) for metric in of_each}
        return {
            "rows": int(model.rows),
            "dropped": model.metadata.dropped,
            **labelling.facts(model),
            "labels": model.labels,
            "sample_priors": model.class_weights / model.class_weights.sum(),
            "priors": model.mix,
            "confidence_level": model.scenario.confidence_level,
            "matrix": matrix[:, :-1],
            "unmatched": matrix[:, -1],
            "metrics": phrases.as_facts(self.estimates([*model.metrics, *model.picked])),
            "baseline": trivial,
            **priced,
            "most_confused": class_tables.most_confused(model, 10),
            "classes": {name: _ClassSummary(model, place, bounds) for place, name in enumerate(model.class_names)},
        }

    def subject(self, chart: str) -> Subject:
        if chart == "scores":
            raise InputError("The chart scores shows one class against the rest. Use .evaluation(label).plot.scores().")
        return Subject.of_classes(self.model)

    @property
    def sureness(self) -> ScoredModel:
        return sureness(self.model)

    def figure(self, chart: str, metrics: Sequence[str] = ()) -> Figure:
        return review(self.sureness) if chart == "review" and not metrics else super().figure(chart, metrics)

    def confusion(self, rates: bool) -> Matrix:
        return matrices.of_many_classes(self.model, rates, 50)

    def intervals(self, metrics: Sequence[str] = ()) -> Intervals:
        metrics = metrics or _OF_EACH
        table, notes = self._of_each(metrics), []
        if len(table) > intervals.MOST_ROWS:
            notes.append(f"Shown: the {intervals.MOST_ROWS} of {len(table):,} classes with the lowest {metrics[-1]}.")
            table = table.sort(metrics[-1], maintain_order=True).head(intervals.MOST_ROWS)
        named = {name: names.lookup(name) for name in metrics}
        return intervals.of_many("Each class against the rest", table, named, self.model.scenario, notes)

    @property
    def verdict(self) -> Verdict:
        right = self.model.value(accuracy)
        gives = (
            "cannot be judged on these rows"
            if math.isnan(right)
            else f"gives {percent(right)} of cases the right class"
        )
        return Verdict("Decisions as given", "plain", f"This classifier {gives}.", [self.lead])

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        model, estimates = self.model, self.estimates(self.model.available(*_TOGETHER))
        used = listed([f"{estimate.method} for {name}" for name, estimate in estimates.items()])
        together = intervals.of_one(estimates, _TOGETHER, model.scenario)
        perfect = "Each metric is 1 for a perfect classifier."
        sections = [self._classes_section(), Section("together", "All classes together", perfect, [together])]
        return Report(
            subject=f"Telling {len(model.labels):,} classes apart",
            cases=model.rows,
            cards=[] if math.isnan(model.value(accuracy)) else self._cards(),
            controls=None,
            sections=sections + ([self._calibration.section()] if self._calibration else []),
            methods=[
                self.rows_line,
                f"Intervals are two-sided, at {percent(model.scenario.confidence_level)} confidence: {used}.",
                "Each class's own metrics and curves are those of that class against all the rest.",
            ],
            settings={"Classes": listed(model.class_names, 12)} | self.common_settings(),
        )

    def _cards(self) -> list[Card]:
        model, baseline = self.model, self.model.matrix.baseline
        parts = [model.value(accuracy), model.value(error_rate)]
        outcomes = list(zip(map(per_thousand, parts), ("get the right class", "get a wrong one"), strict=True))
        sure: dict[Metric, str] = {accuracy: "right in all", model.watched_metrics[0]: "right in the average class"}
        if model.population.costs is None:
            title, note = "Right in 1,000 cases", "No costs were given, so every mistake counts the same."
            values, always = map(per_thousand, (parts[0], baseline.accuracy)), baseline.commonest
        else:
            title, note = "Cost per case", "At the stated cost of each mistake."
            values, always = map(figure, (model.value(expected_cost), baseline.cost)), baseline.cheapest
            sure[expected_cost] = "cost per case"
        rules = ("with this classifier", f"always saying {quoted(always)}")
        mix = "as in the test set" if model.population.priors is None else "as stated"
        return [
            Card("Of every 1,000 cases", outcomes, f"With the mix of the classes {mix}.", parts),
            Card(title, list(zip(values, rules, strict=True)), note),
            cards.certainty(sure, model.interval, model.scenario.confidence_level),
        ]

    def _classes_section(self) -> Section:
        recalls = self._of_each(["recall"]).drop_nans("recall").sort("recall", maintain_order=True)
        weakest = [f"{quoted(row['class'])} ({percent(row['recall'])})" for row in recalls.head(3).to_dicts()]
        figures: list[Figure] = [
            matrices.of_many_classes(self.model, False, 16),
            intervals.lowest_first(self.intervals()),
        ]
        subject = self.subject("roc")
        if any(series.sweep.scored and series.model.class_rows.all() for series in subject.series):
            figures += [tradeoffs.roc(subject), tradeoffs.precision_recall(subject)]
        lead = f"Least often caught: {listed(weakest)}." if weakest else "No class can be judged."
        return Section("classes", "How does each class fare?", lead, figures, self._confused_table(_PAIRS))


class _ClassSummary(BinarySummary):
    """One class against the rest, with the intervals that were worked out for all classes at once."""

    model: DecidedModel

    def __init__(self, whole: MulticlassModel, place: int, bounds: Mapping[Metric, tuple[Array, Array, Array]]) -> None:
        super().__init__(whole.decided_class(place))
        self._whole, self._place, self._bounds = whole, place, bounds

    def _estimate(self, metric: Metric) -> Estimate:
        value, low, high = (float(column[self._place]) for column in self._bounds[metric])
        matrix, level = self.model.matrix, self.model.scenario.confidence_level
        if math.isnan(value):
            return Estimate.undefined(matrix.reason(metric), level)
        return Estimate(value, low, high, matrix.method(metric), confidence_level=level)

    def facts(self) -> Facts:
        estimates = {metric.name: self._estimate(metric) for metric in self._bounds}
        if self._whole.scores is not None and not self._whole.unknown_scale:
            estimates[roc_auc.name] = self._whole.scored_class(self._place).interval(roc_auc)
        return binary_facts(self.model, estimates)
