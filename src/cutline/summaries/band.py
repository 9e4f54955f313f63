"""One classifier at a review band: flag, review or pass."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cutline.analysis.binary import BinaryModel, DecidedModel
from cutline.analysis.zones import zones
from cutline.basics.wording import amount, cell, listed, percent, span
from cutline.inference.band import BandInference
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost, fpr, npv, precision, review_rate, sensitivity, specificity
from cutline.render.blocks import Page, Table, Text
from cutline.render.figures import Matrix
from cutline.render.summary import Card, Facts, Report, Section, Verdict
from cutline.summaries import phrases
from cutline.summaries.binary import BinarySummary
from cutline.summaries.charts import matrices
from cutline.summaries.phrases import per_thousand
from cutline.summaries.report import cards, methods

_READ_AT = (
    "A reviewed case counts as neither a miss nor a false alarm. Sensitivity and NPV are read where the review "
    "begins, and specificity and precision at the threshold."
)


class BandSummary(BinarySummary):
    """Of scores at a band, or of the decisions that those come to."""

    @property
    def _decided(self) -> DecidedModel:
        assert self.model.decided is not None
        return self.model.decided

    @property
    def _band(self) -> BandInference:
        assert self._decided.band is not None
        return self._decided.band

    @property
    def main_metrics(self) -> list[Metric]:
        return self.model.available(review_rate, sensitivity, specificity, precision, npv, expected_cost)

    @property
    def lead(self) -> str:
        return f"This band {phrases.effect(self._decided) or 'has no cases to be judged on'}."

    @property
    def counts_table(self) -> Table:
        (positive, negative), rows = self.model.classes.names, []
        for action, _, share, positives, negatives, _, ratio, low, high in zones(self._band).rows():
            rows.append([action, percent(share), amount(positives), amount(negatives), cell(ratio), span(low, high)])
        level = phrases.interval_title(self.model.scenario.confidence_level)
        return Table(["", "share", positive, negative, "likelihood ratio", level], rows)

    def details(self, everything: bool) -> Page:
        estimates = self.estimates(self.model.metrics if everything else self.model.to_show(self.main_metrics))
        page: Page = [Text(self.context), self.counts_table, self.metrics_table(estimates)]
        return [*page, *phrases.cost_line(self._decided), *phrases.undefined_notes(estimates), Text(_READ_AT, "aside")]

    def facts(self) -> Facts:
        return super().facts() | band_facts(self.model)

    def confusion(self, rates: bool) -> Matrix:
        return matrices.of_a_band(self._band.table, self.model.classes.names, rates)

    @property
    def instruction(self) -> str:
        rule = self.model.rule
        assert rule is not None
        if rule.origin == "groups":
            return "Flag, review or pass a case by its group's band."
        flag = f"Flag a case as {self.model.classes.names[0]} when its score is {cards.reach(rule)}"
        if self._band.closed:
            return (
                f"{flag}, and review nothing." if math.isfinite(rule.threshold) else "Flag nothing, and review nothing."
            )
        if math.isinf(rule.threshold):
            reviewed = cards.reach(replace(rule, threshold=rule.cuts[0]))
            return f"Review a case when its score is {reviewed}, and flag nothing."
        return f"{flag}, review it from {rule.review_from}, and pass the rest."

    @property
    def verdict(self) -> Verdict:
        return Verdict("Band as given", "plain", self.instruction, [self.lead])

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        model, controls = self.model, self.controls(asked)
        meaning = "A zone's likelihood ratio is the factor by which landing in it changes the odds of a positive."
        names = [metric.name for metric in dict.fromkeys([*self.main_metrics, *asked])]
        return Report(
            subject=f"Finding {model.classes.plurals[0]}",
            cases=model.rows,
            cards=self._cards(),
            controls=controls,
            sections=[
                Section(
                    "zones", "Who lands in each zone?", meaning, [self._drawn.confusion(False)], [self.counts_table]
                ),
                Section("metrics", "How good is the band?", _READ_AT, [self._drawn.intervals(names)], aside=True),
            ],
            methods=[self.rows_line, *(methods.methods_of(model, controls) if controls else ())],
            settings=methods.settings_of(model) | self.common_settings(),
        )

    @property
    def _drawn(self) -> "BandSummary":
        return self

    def _cards(self) -> list[Card]:
        model, (positives, negatives) = self.model, self.model.classes.plurals
        table = zones(self._band)
        if table["share"].is_nan().any():
            return []
        shares, words = table["share"].to_list(), ("flagged", "reviewed", "passed")
        rates = [f"{percent(rate)} of the {of}" for rate, of in zip(table["positive_rate"], words, strict=True)]
        known = [rate for rate, share in zip(rates, shares, strict=True) if share]
        note = f"The share of {positives}: {listed(known)}."
        actions = Card("Of every 1,000 cases", list(zip(map(per_thousand, shares), words, strict=True)), note, shares)
        asked = {review_rate: "of cases reviewed", sensitivity: f"of {positives} flagged or reviewed"}
        asked |= {fpr: f"of {negatives} flagged", expected_cost: "cost per case"}
        defined = {metric: text for metric, text in asked.items() if not math.isnan(model.value(metric))}
        sure = cards.certainty(defined, self.expected, model.scenario.confidence_level)
        return [actions, *([cards.cost(self._decided, self.rival)] if expected_cost in defined else []), sure]


def band_facts(model: BinaryModel) -> Facts:
    band = model.decided.band if model.decided else None
    return {"review_from": model.rule and model.rule.review_from, "zones": None if band is None else zones(band)}
