"""One classifier of many labels, and a threshold chosen for each."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from cutline.analysis.binary import BinaryModel
from cutline.analysis.label_choice import LabelChoices
from cutline.analysis.multilabel import MultilabelModel
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.wording import cell, counted, figure, listed, percent, printable, quoted, span
from cutline.inference.estimate import Estimate
from cutline.metrics import names
from cutline.metrics.multilabel import subset_accuracy
from cutline.metrics.ranking import average_precision, roc_auc
from cutline.metrics.record import Metric
from cutline.render.blocks import Page, Table, Text
from cutline.render.figures import Figure, Intervals, Matrix
from cutline.render.summary import Card, Facts, Report, Section, Verdict
from cutline.summaries import phrases
from cutline.summaries.base import ModelSummary
from cutline.summaries.binary import BinarySummary, binary_facts
from cutline.summaries.charts import intervals, matrices, tradeoffs
from cutline.summaries.charts.subject import Subject
from cutline.summaries.choice import ChoiceSummary
from cutline.summaries.joint_choice import JointChoiceSummary
from cutline.summaries.phrases import per_thousand
from cutline.summaries.report import cards

_SHARES = ("macro_f1", "micro_f1", "micro_precision", "micro_sensitivity", "macro_average_precision", "macro_roc_auc")
_MAIN = (*_SHARES[:4], "hamming_loss", "subset_accuracy", "macro_expected_cost", *_SHARES[4:])
_MOST_LABELS, _WEAKEST = 15, 10


class MultilabelSummary(ModelSummary):
    model: MultilabelModel

    def __init__(self, model: MultilabelModel) -> None:
        self.model = model

    def _value(self, name: str) -> float:
        return self.model.value(self.model.lookup(name))

    def expected(self, metric: Metric) -> Estimate:
        """On new data."""
        return self.model.interval(metric)

    @property
    def _of_each(self) -> tuple[str, ...]:
        """The last one tells the weak labels."""
        return ("precision", "recall", "f1") if self.model.decides else ("roc_auc", "average_precision")

    def _labels(self, metrics: Sequence[str]) -> pl.DataFrame:
        return self.model.table({name: names.lookup(name) for name in metrics})

    def _weakest(self, most: int) -> str:
        metric = self._of_each[-1]
        table = self._labels([metric]).filter(pl.col("positives") > 0).sort(metric, maintain_order=True).head(most)
        each = listed([f"{quoted(label)} ({figure(value)})" for label, value in table.select("label", metric).rows()])
        return each and f"The lowest {metric}: {each}."

    @property
    def _does(self) -> str:
        """Such as "finds 80% of the labels that apply, and 90% of its flags are right"."""
        if not self.model.decides:
            return f"has an average precision of {figure(self._value('macro_average_precision'))} in the average label"
        recall, precision = self._value("micro_recall"), self._value("micro_precision")
        flags = "flags nothing" if math.isnan(precision) else f"{percent(precision)} of its flags are right"
        return "has no label to find" if math.isnan(recall) else f"finds {percent(recall)} of the labels, and {flags}"

    @property
    def lead(self) -> str:
        rows = ""
        if self.model.decides:
            rows = f"Of 1,000 rows, {per_thousand(self.model.value(subset_accuracy))} get all their labels right."
        return phrases.sentences(f"This classifier {self._does}.", rows, self._weakest(1))

    @property
    def rows_sentences(self) -> str:
        model = self.model
        each = f"of which a row has {model.positives.sum() / model.rows:.3g} on average"
        dropped = phrases.dropped_clause(model.metadata.dropped)
        return f"{counted(model.rows, 'row')} and {counted(len(model.labels), 'label')}, {each}{dropped}."

    @property
    def caption(self) -> str:
        own = self.model.rule is not None and self.model.threshold is None
        return "The figures below are at each label's own threshold." if own else super().caption

    def details(self, everything: bool) -> Page:
        model = self.model
        estimates = self.estimates(
            [*model.metrics, *model.picked] if everything else model.to_show(model.available(*_MAIN))
        )
        rows = [[name, cell(estimate.value), estimate.span] for name, estimate in estimates.items()]
        page: Page = [Text(self.context)]
        page.append(Table(["", "value", phrases.interval_title(model.scenario.confidence_level)], rows))
        page += self._labels_table(everything)
        if not model.decides:
            how = f"Give {option('threshold')}, or let {spelled('.choose(goal)', '`cutline choose`')} find them."
            page.append(Text(f"Without thresholds, only the ranking is judged. {how}"))
        return page + phrases.undefined_notes(estimates)

    def _labels_table(self, everything: bool) -> Page:
        metrics, notes = self._of_each, []
        table, last = self._labels(metrics), metrics[-1]
        if len(table) > _MOST_LABELS and not everything:
            table = table.sort(pl.col("positives") == 0, last, maintain_order=True).head(_WEAKEST)
            rest = spelled(".table() has", "--all, --table and --json have")
            note = f"The {len(table)} of {len(self.model.labels):,} labels with the lowest {last}. {rest} them all."
            notes.append(Text(note, "aside"))
        rows = []
        for row in table.iter_rows(named=True):
            both = [(cell(row[name]), span(row[f"{name}_low"], row[f"{name}_high"])) for name in metrics[:2]]
            others = [cell(row[name]) for name in metrics[2:]]
            rows.append([printable(row["label"]), f"{row['positives']:,}", *both[0], *both[1], *others])
        return [Table(["", "rows", metrics[0], "interval", metrics[1], "interval", *metrics[2:]], rows), *notes]

    def facts(self) -> Facts:
        model = self.model
        return {
            "rows": int(model.rows),
            "dropped": model.metadata.dropped,
            "labels": model.labels,
            "confidence_level": model.scenario.confidence_level,
            "threshold": model.threshold,
            "threshold_assumed": model.rule is not None and model.rule.origin == "assumed",
            "metrics": phrases.as_facts(self.estimates([*model.metrics, *model.picked])),
            "by_label": dict(zip(model.label_names, map(_LabelSummary, model.each), strict=True)),
        }

    def subject(self, chart: str) -> Subject:
        if chart == "scores":
            raise InputError("The chart scores shows one label. Use [label].plot.scores().")
        return Subject.of_labels(self.model)

    def confusion(self, rates: bool) -> Matrix:
        return matrices.of_many_labels(self.model, rates)

    def intervals(self, metrics: Sequence[str] = ()) -> Intervals:
        metrics = metrics or self._of_each
        if any(names.find(name) is None for name in metrics):
            return self._averages(self.model.named(metrics, ()).values())
        table, notes = self._labels(metrics), []
        if len(table) > intervals.MOST_ROWS:
            notes.append(f"Shown: the {intervals.MOST_ROWS} of {len(table):,} labels with the lowest {metrics[-1]}.")
            table = table.sort(metrics[-1], maintain_order=True).head(intervals.MOST_ROWS)
        named = {name: names.lookup(name) for name in metrics}
        return intervals.of_many("Each label", table, named, self.model.scenario, notes)

    def _averages(self, metrics: Collection[Metric], joiner: str = "_") -> Intervals:
        """With spaces for a `joiner`, long names wrap between their words."""
        named = {metric.name.replace("_", joiner): metric for metric in metrics}
        estimates = {name: self.expected(metric) for name, metric in named.items()}
        shares = [name for name, metric in named.items() if metric.range[1] == 1]
        return intervals.of_one(estimates, shares, self.model.scenario)

    @property
    def verdict(self) -> Verdict:
        rule, headline = self.model.rule, f"This classifier {self._does}."
        if rule is not None and rule.origin == "assumed":
            start = "No goal or threshold was given: 0.5 is only the custom, and rare labels often need a lower one."
            return Verdict("Starting point", "plain", headline, [start, self._weakest(1)])
        badge = "Thresholds as given" if rule else "Decisions as given" if self.model.decides else "Ranking only"
        return Verdict(badge, "plain", headline, [self._weakest(1)])

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        model, level = self.model, percent(self.model.scenario.confidence_level)
        figures: list[Figure] = [intervals.lowest_first(self.intervals())]
        if model.scored and any(series.model.class_rows.all() for series in self.subject("roc").series):
            figures += [draw(self.subject("roc")) for draw in (tradeoffs.precision_recall, tradeoffs.roc)]
        averages = "A macro average counts each label alike, and a micro average each pair of a row and a label."
        return Report(
            subject=f"Finding {counted(len(model.labels), 'label')}",
            cases=model.rows,
            cards=self._cards() if model.decides and model.positives.any() else [],
            controls=None,
            sections=[
                Section("labels", "How does each label fare?", self._weakest(3), figures),
                Section("together", "All labels together", averages, [self._averages(model.available(*_SHARES), " ")]),
            ],
            methods=[
                self.context,
                f"Intervals are two-sided, at {level} confidence. Each label's are those of two classes.",
                "Those of averages come from a jackknife over whole rows, so they allow for labels that go together.",
            ],
            settings={"Labels": listed(model.label_names, 12)} | self.common_settings(),
        )

    def _cards(self) -> list[Card]:
        model, made = self.model, []
        for title, name, outcomes, note in (
            ("labels that apply", "micro_recall", ("are found", "are missed"), "Over all labels."),
            ("rows", "subset_accuracy", ("get all labels right", "get one or more wrong"), "As in the test set."),
        ):
            parts = [self._value(name), 1 - self._value(name)]
            lines = list(zip(map(per_thousand, parts), outcomes, strict=True))
            made.append(Card(f"Of every 1,000 {title}", lines, note, parts))
        words = {"micro_recall": "of labels found", "micro_precision": "of flags are right"}
        words["macro_recall"] = "found of the average label"
        sure: dict[Metric, str] = {model.lookup(name): said for name, said in words.items()}
        return [*made, cards.certainty(sure, self.expected, model.scenario.confidence_level)]


class _LabelSummary(BinarySummary):
    """Without the metrics that are slow for hundreds of labels. A label's own evaluation has them."""

    model: BinaryModel

    def facts(self) -> Facts:
        quick = [own for own in self.model.metrics if own.kind == "threshold" or own in (roc_auc, average_precision)]
        return binary_facts(self.model, self.estimates(quick))

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return ()


class LabelChoicesSummary(JointChoiceSummary, MultilabelSummary):
    chosen: LabelChoices

    def __init__(self, chosen: LabelChoices) -> None:
        super().__init__(chosen.model)
        self.chosen, self.status = chosen, chosen.status

    @property
    def _effect(self) -> str:
        return f"On these rows, that {self._does}."

    @property
    def _rows_line(self) -> str:
        return self.rows_line

    def expected(self, metric: Metric) -> Estimate:
        return super().expected(metric) if self.status == "failed" else self.chosen.expected(metric)

    def facts(self) -> Facts:
        model = replace(self.model, rule=None, rules=()) if self.status == "failed" else self.model
        each = {name: ChoiceSummary(own) for name, own in self.chosen.named.items()}
        return MultilabelSummary(model).facts() | self._goal_facts() | {"by_label": each}

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        return self._with_goal(super().report(asked))
