"""How the rows got their labels: what the unlabelled ones were worth, and how well a judge agrees."""

import math
from collections.abc import Iterable

from cutline.analysis.binary import ScoredModel
from cutline.analysis.labelling import worth_in_labels
from cutline.analysis.model import Model
from cutline.basics.options import option, spelled
from cutline.basics.wording import counted, figure, listed, percent
from cutline.decisions.gate import ConditionResult
from cutline.render.blocks import Page, Text
from cutline.render.summary import Facts

# Below this share of positives, a draw by score saves labels.
RARE = 0.1


def rows_of(model: Model) -> str:
    labelling = model.metadata.labelling
    return counted(model.rows, "row") + ("" if labelling is None else f" labelled of {labelling.rows:,}")


def _worth(model: Model) -> dict[str, int]:
    return worth_in_labels(model) if model.metadata.labelling or model.metadata.stratified else {}


def described(model: Model) -> list[str]:
    said = []
    if model.metadata.assumes_equal_rates:
        fix = f"If not, the values are biased: give {option('sample_weight')}."
        said.append(f"This assumes that every stratum was sampled at the same rate. {fix}")
    if worth := _worth(model):
        (first, labels), *others = worth.items()
        each = [f"{counted(labels, 'label')} at random for {first}", *(f"{n:,} for {name}" for name, n in others)]
        said.append(f"That is as precise as {listed(each)}.")
    if model.metadata.labelling and not model.metadata.stratified:
        known = "the model's answer" + " and the judge's" * (model.metadata.judge is not None)
        said.append(f"This assumes that only {known} decided which rows got a label.")
    if (judge := model.metadata.judge) is not None and not math.isnan(judge.value):
        if judge.metric == "agreement":
            share = f"{percent(judge.value)} of its answers ({percent(judge.low)} to {percent(judge.high)})"
            said.append(f"The judge agrees with the labels on {share}.")
        else:
            auc = f"{figure(judge.value)} ({figure(judge.low)} to {figure(judge.high)})"
            said.append(f"Against the labels, the judge's scores have an AUC of {auc}.")
    return said


def way_to_fewer(model: Model, results: Iterable[ConditionResult]) -> Page:
    """Where more rows are needed for the sake of a rare class, which a draw by score finds sooner."""
    plain = isinstance(model, ScoredModel) and not model.baseline.nothing.weighted and not model.clustered
    short = [own for own in results if own.status == "unproven" and own.needed and own.of != "negatives"]
    return [Text(to_sample(), "aside")] if short and plain and model.mix[0] < RARE else []


def to_sample() -> str:
    draw = spelled("cl.sample", "`cutline sample`")
    return f"Where positives are rare and you have scores, {draw} picks rows that need fewer labels."


def facts(model: Model) -> Facts:
    labelling, judge, found = model.metadata.labelling, model.metadata.judge, Facts()
    if labelling is not None:
        found["unlabelled"] = labelling.rows - labelling.labelled
    if worth := _worth(model):
        found["labels_at_random"] = worth
    return found if judge is None else found | {"judge": judge._asdict()}
