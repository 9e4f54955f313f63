"""What each metric is for, to help a team pick theirs."""

from typing import Any

from cutline.basics.wording import listed
from cutline.metrics.record import METRICS, Metric
from cutline.views.blocks import Page, Table, Text

_KINDS = {"threshold": "At a threshold", "ranking": "Of the ranking", "probability": "Of probabilities"}
_NEEDS = [
    ["Each error has a price", "minimize expected_cost"],
    ["False alarms must be rare", "maximize recall where fpr <= 0.1%"],
    ["Misses must be rare", "maximize specificity where recall >= 95%"],
    ["Each flag must be trusted", "maximize recall where precision >= 90%"],
    ["Reviewers have a capacity", "maximize recall where flag_rate <= 2%"],
    ["No threshold yet", "compare by roc_auc or average_precision"],
    ["People read the probability", "brier, with ece"],
]


def facts(metric: Metric) -> dict[str, Any]:
    told = ("name", "kind", "answers", "blind_to", "moves_with_prevalence", "fits", "ask")
    better = {1: "higher", -1: "lower", 0: None}[metric.better]
    return {name: getattr(metric, name) for name in told} | {"aliases": list(metric.aliases), "better": better}


def metric_page(metric: Metric) -> Page:
    also = f" (also {listed(metric.aliases)})" if metric.aliases else ""
    direction = {1: "Higher is better.", -1: "Lower is better.", 0: "Neither higher nor lower is better."}[
        metric.better
    ]
    moves = "yes, so state the prevalence that you will meet" if metric.moves_with_prevalence else "no"
    return [
        Text(f"{metric.name}{also}: {metric.answers}", "lead"),
        Text(direction),
        Text(f"Blind to: {metric.blind_to}"),
        Text(f"Moves with prevalence: {moves}."),
        Text(f"Fits: {metric.fits}"),
        Text(f"Ask your sponsor: {metric.ask}"),
    ]


def overview_page() -> Page:
    page: Page = [
        Text("Start from the need, not from the metric.", "lead"),
        Table(["need", "goal or metric"], _NEEDS, "<<"),
    ]
    for kind, title in _KINDS.items():
        page.append(Text(title, "lead"))
        page += [
            Text(f"{m.name}{'*' * m.moves_with_prevalence}: {m.answers}", "item")
            for m in METRICS.values()
            if m.kind == kind
        ]
    return [*page, Text("* moves with prevalence. `cutline explain METRIC` says more about one.", "aside")]
