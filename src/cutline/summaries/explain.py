"""What each metric is for, to help a team pick theirs."""

from cutline.basics.wording import listed
from cutline.metrics.record import METRICS, Metric
from cutline.render.blocks import Page, Table, Text
from cutline.render.summary import Facts, Summary

_KINDS = {"threshold": "At a threshold", "ranking": "Of the ranking", "probability": "Of probabilities"}
_NEEDS = [
    ["Each error has a price", "minimize expected_cost"],
    ["False alarms must be rare", "maximize recall where fpr <= 0.1%"],
    ["Misses must be rare", "maximize specificity where recall >= 95%"],
    ["Each flag must be trusted", "maximize recall where precision >= 90%"],
    ["Reviewers have a capacity", "maximize recall where flag_rate <= 2%"],
    ["No threshold yet", "compare by roc_auc or average_precision"],
    ["A paper or a benchmark", "sensitivity@specificity=0.9"],
    ["A list of fixed length", "precision@top=300"],
    ["The money caught", "maximize value_recall where flag_rate <= 2%"],
    ["Groups must fare alike", "check ratio(pass_rate) or range(recall)"],
    ["People read the probability", "brier, with ece"],
]


def facts_of(metric: Metric) -> Facts:
    told = ("name", "kind", "answers", "blind_to", "moves_with_prevalence", "fits", "ask")
    better = {1: "higher", -1: "lower", 0: None}[metric.better]
    return {name: getattr(metric, name) for name in told} | {"aliases": list(metric.aliases), "better": better}


class MetricSummary(Summary):
    def __init__(self, metric: Metric) -> None:
        self.metric = metric

    @property
    def lead(self) -> str:
        also = f" (also {listed(self.metric.aliases)})" if self.metric.aliases else ""
        return f"{self.metric.name}{also}: {self.metric.answers}"

    def details(self, everything: bool) -> Page:
        metric = self.metric
        direction = {1: "Higher is better.", -1: "Lower is better.", 0: "Neither higher nor lower is better."}
        moves = "yes, so state the prevalence that you will meet" if metric.moves_with_prevalence else "no"
        usage = f" Name it with a parameter, as in {metric.example}." if metric.parameters else ""
        return [
            Text((direction[metric.better] if metric.ideal is None else f"The ideal is {metric.ideal:g}.") + usage),
            Text(f"Blind to: {metric.blind_to}"),
            Text(f"Moves with prevalence: {moves}."),
            Text(f"Fits: {metric.fits}"),
            Text(f"Ask your sponsor: {metric.ask}"),
        ]

    def facts(self) -> Facts:
        return facts_of(self.metric)


class CatalogueSummary(Summary):
    lead = "Start from the need, not from the metric."

    def details(self, everything: bool) -> Page:
        page: Page = [Table(["need", "goal or metric"], _NEEDS, "<<")]
        for kind, title in _KINDS.items():
            page.append(Text(title, "lead"))
            for metric in (metric for metric in METRICS.values() if metric.kind == kind):
                page.append(
                    Text(f"{metric.name}{'*' if metric.moves_with_prevalence else ''}: {metric.answers}", "item")
                )
        return [*page, Text("* moves with prevalence. `cutline explain METRIC` says more about one.", "aside")]

    def facts(self) -> Facts:
        return {"metrics": {name: facts_of(metric) for name, metric in METRICS.items()}}
