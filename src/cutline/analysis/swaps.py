"""The rows on which two models act differently."""

import warnings
from itertools import permutations

import numpy as np
import polars as pl

from cutline.analysis import class_tables, frames
from cutline.analysis.binary import BinaryModel, ScoredModel
from cutline.analysis.comparison import ModelComparison
from cutline.analysis.multiclass import MulticlassModel
from cutline.analysis.pairing import BinaryPairing
from cutline.basics.arrays import Array, sums_by
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import quoted
from cutline.counts.contingency import PREDICTED
from cutline.counts.model_scores import flagged_rows
from cutline.counts.sample import Sample
from cutline.inference.guesses import NO_LABELS
from cutline.inputs.request import TRUTH, Key

_ACTIONS = ("pass", "review", "flag")
_NEW = Key("prediction", "new")


def swaps(comparison: ModelComparison, old: str, new: str) -> pl.DataFrame:
    if old == new:
        raise InputError(f"A swap set needs two models, but both are {quoted(old)}.")
    a, b = comparison[old], comparison[new]
    if comparison.pairing is None:
        raise InputError("A swap set needs both models' answers on the same rows, and these were tested apart.")
    if a.has_guesses:
        raise InputError(f"The swaps cannot be told by class, as {NO_LABELS}.")
    if isinstance(a, MulticlassModel) and isinstance(b, MulticlassModel):
        return _of_classes(a, b)
    a, b = comparison.outcome(old), comparison.outcome(new)
    if not isinstance(comparison.pairing, BinaryPairing):
        raise InputError("A swap set is for one label at a time. Compare the models on that label's columns.")
    assert isinstance(a, BinaryModel) and isinstance(b, BinaryModel)
    for model in (a, b):
        if isinstance(model, ScoredModel) and model.rule and not comparison.choices and not model.rule.trivial:
            ranking = model.scored.ranking
            low, high = sorted(map(model.scored.scale.typed, (ranking.lowest, ranking.highest)))
            if not low <= model.rule.threshold <= high:
                warnings.warn(
                    f"The threshold {model.rule.threshold} lies outside the scores of {quoted(model.name)}, which run "
                    f"from {low:g} to {high:g}. Each model can have its own: threshold={{name: number}}.",
                    stacklevel=3,
                )
    return _of_actions(a, b, comparison.pairing.sample)


def _cuts(model: BinaryModel) -> list[Array]:
    """The lowest score, and from where rows are no longer passed, and are flagged."""
    if not isinstance(model, ScoredModel):
        return [np.array([cut]) for cut in (False, True, True)]
    if model.rule is None:
        raise InputError(f"A swap set needs a threshold for {quoted(model.name)}. Give {option('threshold')}.")
    scale = model.scored.scale
    return [np.array([model.scored.ranking.lowest], scale.dtype), *map(scale.cut, model.rule.cuts)]


def _of_actions(a: BinaryModel, b: BinaryModel, sample: Sample) -> pl.DataFrame:
    cuts = {model.name: _cuts(model) for model in (a, b)}
    rows = sample.joint({name: np.unique(np.concatenate(own)) for name, own in cuts.items()})
    old, new = (sum(flagged_rows(rows, name, cut).astype(int) for cut in own[1:]) for name, own in cuts.items())
    cell = 9 * ~rows.positive + 3 * old + new
    sums = {name: sums_by(cell, 18, terms).reshape(2, 3, 3) for name, terms in rows.sums.items()}
    shares = sums.get("weight", sums["cases"]) * np.reshape(a.scenario.multipliers(*a.class_weights), (2, 1, 1))
    columns = {"rows": sums["cases"].astype(np.int64), "share": shares}
    columns |= {"value": sums["value"]} if "value" in sums else {}
    changes = [
        {"actual": actual, "from": _ACTIONS[before], "to": _ACTIONS[after]}
        | {name: own[side, before, after].item() for name, own in columns.items()}
        for side, actual in enumerate(a.classes.names)
        for before, after in permutations(range(3), 2)
        if (a.reviews or before != 1) and (b.reviews or after != 1)
    ]
    return frames.of_rows(changes)


def _of_classes(a: MulticlassModel, b: MulticlassModel) -> pl.DataFrame:
    """The commonest first."""
    keys = {TRUTH: a.cells.keys[TRUTH], PREDICTED: a.cells.keys[PREDICTED], _NEW: b.cells.keys[PREDICTED]}
    joint = a.cells.pooled(keys)
    joint = joint.take(joint.keys[PREDICTED] != joint.keys[_NEW])
    actual = joint.keys[TRUTH]
    names = {
        name: class_tables.labelled(a, joint.keys[key])
        for name, key in zip(("actual", "from", "to"), keys, strict=True)
    }
    sizes = {
        "rows": joint["cases"].astype(np.int64),
        "share": joint["weight"] / a.class_weights[actual] * a.mix[actual],
    }
    return frames.of_columns(names | sizes).sort("share", descending=True, maintain_order=True)
