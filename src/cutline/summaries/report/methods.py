"""The report's ending: how its numbers were made, and from which options."""

from collections.abc import Iterable, Iterator

from cutline.analysis.binary import BinaryModel, ScoredModel
from cutline.basics.wording import figure, listed, percent
from cutline.metrics.ranking import roc_auc
from cutline.render.summary import Controls

_METHODS = {
    "clopper-pearson": "the exact binomial (Clopper–Pearson) interval",
    "dirichlet": "limits from the Dirichlet distribution of the four counts",
    "beta": "beta limits that allow for the weights, and for one more mistake",
    "gamma": "the gamma (Fay–Feuer) interval for a sum of costs",
}
_ON_HULL = "They include every corner of the ROC hull, so the cheapest threshold is among them."
_OFF_HULL = (
    "The costs differ by row, so once a cost or the prevalence moves, a threshold between two stops may be a little "
    "cheaper than the one named."
)


def intervals_of(model: BinaryModel, metrics: Iterable[str]) -> str:
    by_method: dict[str, list[str]] = {}
    for metric in map(model.lookup, metrics):
        by_method.setdefault(model.inference(metric).method(metric).partition(",")[0], []).append(metric.name)
    uses = "; ".join(f"for {listed(names)}, {_METHODS.get(method, method)}" for method, names in by_method.items())
    return f"Intervals are two-sided, at {percent(model.scenario.confidence_level)} confidence: {uses}."


def methods_of(model: BinaryModel, controls: Controls) -> Iterator[str]:
    yield intervals_of(model, controls.metrics)
    if model.clustered or model.metadata.stratified or model.metadata.labelling:
        yield (
            f"The intervals allow for the {'clusters' if model.clustered else 'strata'}. Their effect is measured in "
            "the starting scenario and at some thresholds, so elsewhere those beside the controls are approximate."
        )
    if isinstance(model, ScoredModel):
        if (auc := model.interval(roc_auc)).reason is None:
            yield (
                f"The area under the ROC curve, roc_auc, is {figure(auc.value)} ({auc.span}). It is the chance that a "
                "random positive ranks before a random negative."
            )
        stops = "Each of the slider's stops is a real threshold with exact counts."
        yield f"{stops} {_OFF_HULL if model.scenario.costs_vary else _ON_HULL}"
        yield (
            "The values beside the controls are this test set's. A threshold that is picked because it looks best "
            "there will do a little worse on new cases."
        )
    yield "Another prevalence reweights the two classes, and assumes that the cases within each stay as they are."


def settings_of(model: BinaryModel) -> dict[str, str]:
    scenario, settings = model.scenario, {"Looking for": model.classes.names[0]}
    if model.rule is not None:
        settings["Flagged"] = str(model.rule)
    settings["Prevalence"] = percent(model.prevalence) if scenario.prevalence else "the test set's"
    settings["Costs"] = "none given" if scenario.costs is None else str(scenario.costs)
    if model.baseline.nothing.weighted:
        settings["Rows"] = "weighted"
    return settings
