"""What a report says of a classifier of many classes. It has no threshold, and so no controls."""

import math
from collections.abc import Iterator

from cutline.basics.wording import figure, listed, percent, quoted
from cutline.results.multiclass import Multiclass
from cutline.views.charts import summaries, tradeoffs
from cutline.views.charts.figures import Figure
from cutline.views.charts.subject import Subject
from cutline.views.pages.common import per_thousand
from cutline.views.pages.multiclass import _confused_table, any_rows_line
from cutline.views.report.sections import Section
from cutline.views.report.verdict import Card, Verdict, certainty, lead_of

_SUMMARY = ("accuracy", "balanced_accuracy", "macro_f1", "kappa", "mcc")
_MOST_CLASSES = 16


def verdict_of(model: Multiclass, name: str | None) -> Verdict:
    who = "This classifier" if name is None else quoted(name)
    if math.isnan(model.accuracy):
        return Verdict("Decisions as given", "plain", f"{who} cannot be judged on these rows.", [lead_of(model)], [])
    baseline, parts = model._evidence.baseline, [model.accuracy, model.error_rate]
    mix = "as in the test set" if model._population.priors is None else "as stated"
    outcomes = list(zip(map(per_thousand, parts), ("get the right class", "get a wrong one"), strict=True))
    sure = {"accuracy": "right in all", "balanced_accuracy": "right in the average class"}
    if model._population.costs is None:
        title, note = "Right in 1,000 cases", "No costs were given, so every mistake counts the same."
        values, always = map(per_thousand, (model.accuracy, baseline.accuracy)), baseline.commonest
    else:
        title, note = "Cost per case", "At the stated cost of each mistake."
        values, always = map(figure, (model.expected_cost, baseline.cost)), baseline.cheapest
        sure["expected_cost"] = "cost per case"
    rules = ("with this classifier", f"always saying {quoted(always)}")
    cards = [
        Card("Of every 1,000 cases", outcomes, f"With the mix of the classes {mix}.", parts),
        Card(title, list(zip(values, rules, strict=True)), note),
        certainty(sure, model.interval, model._setting.confidence_level),
    ]
    headline = f"{who} gives {percent(model.accuracy)} of cases the right class."
    return Verdict("Decisions as given", "plain", headline, [lead_of(model)], cards)


def sections_of(model: Multiclass) -> Iterator[Section]:
    subject = Subject(model)
    recalls = model.table("recall").drop_nans("recall").sort("recall", maintain_order=True)
    weakest = [f"{quoted(row['class'])} ({percent(row['recall'])})" for row in recalls.head(3).to_dicts()]
    figures: list[Figure] = [summaries.class_matrix(model, False, _MOST_CLASSES), summaries.intervals(subject)]
    if model._scores is not None and any(series.sweep.both_classes for series in subject.series):
        figures += [tradeoffs.roc(subject), tradeoffs.precision_recall(subject)]
    lead = f"Least often caught: {listed(weakest)}." if weakest else "No class can be judged."
    yield Section("classes", "How does each class fare?", lead, figures, _confused_table(model, False))
    together = summaries.of_one(model.summary(*_SUMMARY), model._setting)
    yield Section("together", "All classes together", "Each metric is 1 for a perfect classifier.", [together], [])


def methods_of(model: Multiclass) -> list[str]:
    used = listed([f"{model.interval(name).method} for {name}" for name in _SUMMARY])
    return [
        any_rows_line(model),
        f"Intervals are two-sided, at {percent(model._setting.confidence_level)} confidence: {used}.",
        "Each class's own metrics and curves are those of that class against all the rest.",
    ]
