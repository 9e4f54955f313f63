"""Several classifiers side by side."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NoReturn

from cutline.analysis import comparison_tables, defaults
from cutline.analysis.comparison import ModelComparison, PairTest, takes_threshold
from cutline.analysis.missing import BIASED
from cutline.analysis.multiclass import MulticlassModel
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.wording import amount, cell, figure, listed, p_text, percent, printable, quoted, told_apart
from cutline.metrics.record import Metric
from cutline.render.blocks import Page, Table, Text
from cutline.render.figures import COLOURS, Figure, Intervals, Matrix
from cutline.render.summary import Facts, Report, Section, Verdict
from cutline.summaries import phrases
from cutline.summaries.base import ChartedSummary, ModelSummary
from cutline.summaries.binary import BinarySummary, own_thresholds
from cutline.summaries.charts import intervals, populations, tradeoffs
from cutline.summaries.charts.subject import Subject
from cutline.summaries.dispatch import summary_of
from cutline.summaries.phrases import names_of, sentences

_MOST_RANGES, _MOST_GROUPS = 8, 12
_BESIDE = ("sensitivity", "specificity", "average_precision", "accuracy", "macro_f1", "kappa")
# The models that a report's reader can switch between.
_MOST_EXPLORED = 5


class ComparisonSummary(ChartedSummary):
    def __init__(self, comparison: ModelComparison, explored: Sequence[str] = ()) -> None:
        self.comparison, self.status, self._explored = comparison, comparison.status, explored

    def about(self, names: Sequence[str]) -> ChartedSummary:
        return ComparisonSummary(self.comparison, names)

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return tuple(self.comparison.findings())

    @property
    def _tied(self) -> list[str]:
        """The best model, and those that it is not shown to beat."""
        return [name for name in self.comparison.ranking if name not in self.comparison.beaten]

    @property
    def lead(self) -> str:
        return sentences(self._overall, self._in_groups)

    @lazy
    def _by_group(self) -> list[tuple[str, PairTest]]:
        """The best model minus each other one in each group, worst first."""
        comparison, found = self.comparison, []
        if not comparison.by or not comparison.metrics:
            return []
        table = comparison_tables.differences_by_group(comparison, {"": comparison.metric})
        groups, best = comparison.named_groups, comparison.ranking[0]
        for group, a, b, p_adjusted in table.select("group", "a", "b", "p_adjusted").rows():
            test = next(own for own in groups[group].tests(comparison.metric) if own[:2] == (a, b))
            test = test._replace(p_adjusted=math.nan if p_adjusted is None else p_adjusted)
            found += [(group, test if a == best else test.reversed())] if best in (a, b) else []
        return sorted(found, key=lambda own: self._standing(own[1]))

    def _standing(self, test: PairTest) -> tuple[bool, float]:
        lead = self.comparison.better * test.estimate.value
        return not self.comparison.is_ahead(test.reversed()), math.inf if math.isnan(lead) else lead

    @property
    def _in_groups(self) -> str:
        if not self._by_group:
            return ""
        best, by = quoted(self.comparison.ranking[0]), printable(self.comparison.by)
        behind = [(group, test.b) for group, test in self._by_group if self.comparison.is_ahead(test.reversed())]
        if not behind:
            return f"By {by}, {best} is not shown to be behind in any group."
        groups, rivals = (names_of(dict.fromkeys(own), 4) for own in zip(*behind, strict=True))
        return f"By {by}, {best} is behind {rivals} beyond chance in {groups}."

    def _groups(self, everything: bool) -> Page:
        comparison, shown = self.comparison, self._by_group[: None if everything else _MOST_GROUPS]
        if not shown:
            return []
        groups = comparison.named_groups
        rows = [[group, test.b, amount(groups[group].first.rows), *_numbers(test)] for group, test in shown]
        titles = [comparison.by, f"{comparison.ranking[0]} minus", "rows", comparison.metric.name]
        hidden = len(self._by_group) - len(shown)
        note = "The p-values allow for all the groups." + (f" Not shown: {hidden:,} better rows." if hidden else "")
        level = phrases.interval_title(comparison.scenario.confidence_level)
        return [Table([*titles, level, "p"], rows, "<<"), Text(note, "aside")]

    @property
    def _overall(self) -> str:
        """Better, or cannot tell, and the size of difference that the data rules out."""
        comparison = self.comparison
        if not comparison.metrics:
            return f"To compare scores with decisions, give the scores a {option('threshold')}."
        best = comparison.ranking[0]
        if self.status in ("unproven", "failed"):
            closest = f"{quoted(best)} comes closest" if self.status == "unproven" else "every threshold is ruled out"
            return f"{self.status.capitalize()}: no model is shown to meet the goal; {closest}."
        leads = [test for test in comparison.leads(comparison.metric) if comparison.status_of(test.b) == "met"]
        if not leads:
            return f"Only {quoted(best)} is shown to meet the goal, at the threshold {comparison[best].threshold}."
        short = [name for name in comparison.ranking if comparison.status_of(name) != "met"]
        others = f"Not shown to meet the goal: {names_of(short)}." if short else ""
        tied = [test for test in leads if test.b not in comparison.beaten]
        if not tied:
            return sentences(self._better(leads), others)
        worse = [test.b for test in leads if test.b in comparison.beaten]
        return sentences(self._cannot_tell(tied), f"Shown to be worse: {names_of(worse)}." if worse else "", others)

    def _better(self, leads: Sequence[PairTest]) -> str:
        nearest, rivals = leads[0], names_of([test.b for test in leads], 4)
        low, high = sorted(self.comparison.better * end for end in (nearest.estimate.low, nearest.estimate.high))
        margin = f"{'by' if len(leads) == 1 else 'ahead of the next by'} {figure(abs(nearest.estimate.value))}"
        evidence = f"{figure(low)} to {figure(high)}, {p_text(nearest.p_adjusted)}"
        return f"{quoted(nearest.a)} is better than {rivals} on {self.comparison.metric.name}, {margin} ({evidence})."

    def _cannot_tell(self, tied: Sequence[PairTest]) -> str:
        comparison, (best, other, estimate, _) = self.comparison, tied[0]
        models = names_of([best, *(test.b for test in tied)], 6, "or")
        start = f"Cannot tell from this data whether {models} is better on {comparison.metric.name}"
        if estimate.reason:
            return f"{start}: it is undefined, as {estimate.reason}."
        if any(model.label_bias for model in comparison.models.values()):
            return f"{start}: {BIASED}."
        if comparison.is_ahead(tied[0]):
            return f"{start}: {quoted(best)} leads only if the rows that it did not answer are left out."
        behind, ahead = sorted(comparison.better * end for end in (estimate.low, estimate.high))
        for_other = f", or {figure(-behind)} for {quoted(other)}" if behind <= 0 else f" over {quoted(other)}"
        return f"{start}. It rules out a lead of more than {figure(ahead)} for {quoted(best)}{for_other}."

    @property
    def context(self) -> str:
        comparison, scenario = self.comparison, self.comparison.scenario
        rows = summary_of(comparison.first).rows_line
        if comparison.pairing is None:
            stated = f"Metrics are for a prevalence of {percent(scenario.prevalence)}." if scenario.prevalence else ""
            rows = sentences("Separate test sets, so the tests are unpaired.", stated)
        goal = "" if comparison.goal is None else f"Each model has its own threshold for: {comparison.goal}."
        return sentences(rows, f"Costs: {scenario.costs}." if scenario.costs else "", goal)

    def _thresholds_line(self) -> str:
        if any(not choice.guarantee for choice in self.comparison.choices.values()):
            return "Only this sample's values were used, so nothing is proven."
        rules = {name: model.rule for name, model in self.comparison.models.items() if takes_threshold(model)}
        if None in rules.values():
            return f"Only the rankings are compared: give {option('threshold')} or {option('goal')} for more."
        assumed = [name for name, rule in rules.items() if rule and rule.origin == "assumed"]
        some = f" for {names_of(assumed, 8)}" if len(assumed) < len(rules) else ""
        return f"A threshold of {self.comparison[assumed[0]].threshold} is assumed{some}." if assumed else ""

    def details(self, everything: bool) -> Page:
        if not self.comparison.metrics:
            return []
        page: Page = [Text(sentences(self.context, self._thresholds_line()))]
        page += [self._models(), self._differences(everything)]
        page += [note for name in self.comparison.ranking for note in own_thresholds(self.comparison[name])]
        if len(self.comparison.models) > 2:
            note = "The p-values allow for the number of pairs; the intervals are for each pair alone."
            page.append(Text(note, "aside"))
        return [*page, *self._groups(everything), *self._cheapest(everything)]

    def _models(self) -> Table:
        comparison, lead = self.comparison, self.comparison.metric
        others = {metric.name: metric for metric in comparison.metrics[1:]}
        beside = [others[name] for name in (others if comparison.first.picked else _BESIDE) if name in others]
        beside = [own for own in beside if own.kind == beside[0].kind][: 1 if comparison.choices else 2]
        estimates = [comparison.estimate(name, lead) for name in comparison.ranking]
        columns = {
            "": told_apart(comparison.ranking),
            lead.name: [cell(own.value) for own in estimates],
        }
        columns[phrases.interval_title(comparison.scenario.confidence_level)] = [own.span for own in estimates]
        for metric in beside:
            columns[metric.name] = [cell(comparison.estimate(name, metric).value) for name in comparison.ranking]
        thresholds = [comparison.outcome(name).threshold for name in comparison.ranking]
        if any(own.kind == "threshold" for own in comparison.metrics) and set(thresholds) != {None}:
            columns["threshold"] = ["" if threshold is None else str(threshold) for threshold in thresholds]
        if any(choice.rule.origin != "cheapest" for choice in comparison.choices.values()):
            columns["status"] = [comparison.status_of(name) for name in comparison.ranking]
        return Table(list(columns), list(zip(*columns.values(), strict=True)))

    def _differences(self, everything: bool) -> Table:
        comparison = self.comparison
        titles = ["difference", phrases.interval_title(comparison.scenario.confidence_level), "p"]
        if len(comparison.models) == 2:
            rows = [[metric.name, *_numbers(comparison.leads(metric)[0])] for metric in comparison.metrics]
            return Table([" minus ".join(comparison.ranking), *titles], rows)
        if everything:
            tests = [(metric, test) for metric in comparison.tested_metrics for test in comparison.tests(metric)]
            rows = [[metric.name, f"{test.a} minus {test.b}", *_numbers(test)] for metric, test in tests]
            return Table(["", "", *titles], rows, "<<")
        rows = [[f"{test.a} minus {test.b}", *_numbers(test)] for test in comparison.leads(comparison.metric)]
        return Table([comparison.metric.name, *titles], rows)

    def _cheapest(self, everything: bool) -> Page:
        cheapest, stretches = self.comparison.cheapest, []
        if cheapest is None:
            return []
        for name, run in groupby(
            cheapest.curve.to_dicts(), lambda row: row["model" if row["rule"] == "model" else "rule"]
        ):
            rows = list(run)
            width = rows[-1]["probability_cost_to"] - rows[0]["probability_cost_from"]
            stretches.append((width, [name, *phrases.ranges(rows[0], rows[-1])]))
        widest = stretches if everything else sorted(stretches, reverse=True)[:_MOST_RANGES]
        shown = [row for width, row in stretches if (width, row) in widest]
        page: Page = [Table(["cheapest on these rows", *phrases.RANGE_TITLES], shown)]
        if len(shown) < len(stretches):
            page.append(Text(f"These are the widest {len(shown)} of {len(stretches)} ranges.", "aside"))
        if cheapest.never_best:
            page.append(Text(f"Never the best, for any costs or prevalence: {names_of(cheapest.never_best, 8)}."))
        return page

    def facts(self) -> Facts:
        comparison, by_group = self.comparison, {}
        if comparison.by:
            tested = {metric.name: metric for metric in comparison.tested_metrics}
            by_group = {"by": comparison.by, "by_group": comparison_tables.differences_by_group(comparison, tested)}
        return by_group | {
            "confidence_level": comparison.scenario.confidence_level,
            "paired": comparison.pairing is not None,
            "ranked_by": comparison.metric.name,
            "ranking": comparison.ranking,
            "winner": comparison.winner,
            "models": {
                name: summary_of(comparison.choices.get(name) or comparison[name]) for name in comparison.models
            },
            "differences": comparison_tables.differences(comparison),
            "cost_curve": comparison.cheapest and comparison.cheapest.curve,
            "never_best": comparison.cheapest and comparison.cheapest.never_best,
        }

    def _one_model_only(self, chart: str) -> NoReturn:
        one_class = chart == "scores" and isinstance(self.comparison.first, MulticlassModel)
        how = spelled(
            f"Use comparison[name]{'.evaluation(label)' * one_class}.plot.{chart}()",
            f"Use `cutline evaluate` on {'one class of ' * one_class}each",
        )
        raise InputError(f"The chart {chart} shows one model, but this compares {len(self.comparison.models)}. {how}.")

    def subject(self, chart: str) -> Subject:
        if chart == "scores":
            self._one_model_only(chart)
        comparison = self.comparison
        names = comparison.models if len(comparison.models) <= len(COLOURS) else comparison.ranking
        return Subject.of_many("model", {name: comparison.outcome(name) for name in names})

    def confusion(self, rates: bool) -> Matrix:
        self._one_model_only("confusion")

    def intervals(self, metrics: Sequence[str] = ()) -> Intervals:
        comparison = self.comparison
        named = comparison.first.named(metrics, comparison.metrics[:3])
        table = comparison_tables.models(comparison, named).head(intervals.MOST_ROWS)
        notes = ["Models can differ beyond chance although their intervals overlap."]
        if len(table) < len(comparison.models):
            notes.insert(0, f"Shown: the best {len(table)} of {len(comparison.models)} models.")
        return intervals.of_many("Models", table, named, comparison.scenario, notes)

    def _decided(self, name: str) -> ModelSummary:
        """At the threshold that a report is about."""
        return summary_of(self.comparison.choices.get(name) or defaults.for_model(self.comparison[name]))

    @lazy
    def _leading(self) -> str:
        return next(name for name in self.comparison.ranking if name in (self._explored or self.comparison.models))

    @lazy
    def _leader(self) -> ModelSummary:
        return self._decided(self._leading)

    @property
    def caption(self) -> str:
        return self._leader.caption

    @property
    def verdict(self) -> Verdict:
        comparison, own = self.comparison, self._leader.verdict
        best, reasons = quoted(comparison.ranking[0]), [self.lead, self.caption, *own.reasons]
        if self.status in ("unproven", "failed"):
            return Verdict(own.badge, own.tone, "No model is shown to meet the goal.", reasons)
        if comparison.winner is None and [comparison.status_of(name) for name in self._tied].count("met") > 1:
            badge = "Goal met, but no clear winner" if own.badge == "Goal met" else "Cannot tell"
            return Verdict(
                badge, "unproven", f"Cannot tell whether {names_of(self._tied, 4, 'or')} is better.", reasons
            )
        if own.tone == "met":
            use = f"Use {best}, and" if comparison.winner else f"With {best},"
            return Verdict(own.badge, "met", f"{use} {own.headline[0].lower()}{own.headline[1:]}", reasons)
        headline = f"{best} is better than {names_of(comparison.ranking[1:], 3)} on {comparison.metric.name}."
        if comparison.choices:
            return Verdict(own.badge, own.tone, headline if comparison.winner else self.lead, reasons)
        return Verdict("Better beyond chance", "met", headline, reasons)

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        report, figures = self._leader.report(asked), list[Figure]([self.intervals()])
        if self.comparison.cheapest is not None:
            subject = self.subject("roc")
            figures += [tradeoffs.roc(subject), tradeoffs.precision_recall(subject), populations.cost_curve(subject)]
        section = Section("comparison", "Which model is better?", self.lead, figures, self.details(False)[1:])
        settings = {"Models": listed(list(self.comparison.models), 20), **report.settings}
        others = [self._decided(name) for name in self.comparison.ranking[:_MOST_EXPLORED] if name != self._leading]
        alternatives = [own for other in others if isinstance(other, BinarySummary) and (own := other.controls(asked))]
        if report.controls and len(self.comparison.models) > _MOST_EXPLORED:
            settings["Controls"] = (
                f"for {len(alternatives) + 1} of the {len(self.comparison.models)} models, best first"
            )
        return replace(report, sections=[section, *report.sections], settings=settings, alternatives=alternatives)


def _numbers(test: PairTest) -> list[str]:
    p_value = "" if math.isnan(test.p_adjusted) else p_text(test.p_adjusted)[2:].removeprefix("= ")
    return [cell(test.estimate.value), test.estimate.span, p_value]
