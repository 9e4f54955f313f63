"""The report's ending: how its numbers were made, and from which options."""

from collections.abc import Iterator
from typing import Any

from cutline import __version__
from cutline.basics.wording import figure, listed, percent
from cutline.metrics.names import lookup
from cutline.results.evaluation import Evaluation
from cutline.views.pages.common import rows_line, rule
from cutline.views.report.explorer import Explorer
from cutline.views.report.focus import Focus

_METHODS = {
    "clopper-pearson": "the exact binomial (Clopper–Pearson) interval",
    "dirichlet": "limits from the Dirichlet distribution of the four counts",
    "beta": "limits from the beta distribution of each class's rate",
    "gamma": "the gamma (Fay–Feuer) interval for costs that differ by row",
}
_ON_HULL = "They include every corner of the ROC hull, so the cheapest threshold is among them."
_OFF_HULL = (
    "The costs differ by row, so once a cost or the prevalence moves, a threshold between two stops may be a little "
    "cheaper than the one named."
)


def methods_of(focus: Focus, explorer: Explorer) -> Iterator[str]:
    model, evidence = focus.model, explorer.sweep.matrix._evidence
    yield rows_line(model)
    by_method: dict[str, list[str]] = {}
    for name in explorer.metrics:
        by_method.setdefault(evidence.method(lookup(name)).partition(",")[0], []).append(name)
    uses = "; ".join(f"for {listed(names)}, {_METHODS.get(method, method)}" for method, names in by_method.items())
    yield f"Intervals are two-sided, at {percent(model._setting.confidence_level)} confidence: {uses}."
    if model._clustered:
        yield (
            "The rows come in clusters, and the intervals are widened for that. At other thresholds they are widened "
            "as much as at the starting one, so there they are approximate."
        )
    if isinstance(model, Evaluation):
        if (auc := model.interval("roc_auc")).reason is None:
            yield (
                f"The area under the ROC curve, roc_auc, is {figure(auc.value)} ({auc.span}). It is the chance that a "
                "random positive ranks before a random negative."
            )
        stops = f"Each of the slider's {len(explorer.sweep.thresholds):,} stops is a real threshold with exact counts."
        yield f"{stops} {_OFF_HULL if model._setting.costs_vary else _ON_HULL}"
        yield (
            "The values beside the controls are this test set's. A threshold that is picked because it looks best "
            "there will do a little worse on new cases."
        )
    yield "Another prevalence reweights the two classes, and assumes that the cases within each stay as they are."


def settings_of(focus: Focus) -> dict[str, str]:
    model, setting = focus.model, focus.model._setting
    settings = {"Looking for": model._about.classes.names[0]}
    if isinstance(model, Evaluation):
        assert model.threshold is not None
        settings["Flagged"] = rule(model, model.threshold)
    if focus.choice is not None and focus.basis == "goal":
        settings["Goal"] = focus.choice.goal + ", without a guarantee" * (not focus.choice.guarantee)
    if focus.comparison is not None:
        settings["Models"] = listed(list(focus.comparison), 20)
    if focus.slices is not None:
        settings["Groups by"] = focus.slices.by
    settings["Prevalence"] = percent(setting.prevalence) if setting.prevalence else "the test set's"
    settings["Costs"] = "none given" if setting.costs is None else str(setting.costs)
    if model._baseline.nothing.weighted:
        settings["Rows"] = "weighted"
    return settings | common_settings(model)


def common_settings(result: Any) -> dict[str, str]:
    files = {"Data": listed([path.name for path in result._about.paths], 4)} if result._about.paths else {}
    setting = result._setting
    confidence = {"Confidence": percent(setting.confidence_level), "Seed": str(setting.random_state)}
    return confidence | files | {"Made with": f"cutline {__version__}"}
