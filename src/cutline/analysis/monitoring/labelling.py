"""Which of a log's labels can be trusted, and the weights that let them stand for the rows without one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import add
from typing import Self

import numpy as np

from cutline.analysis.monitoring.tally import FLAG, NEGATIVE, PASS, POSITIVE, UNLABELLED, Actions, Tally, by_cell
from cutline.basics.arrays import Array, ratio
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import counted, listed, percent, printable
from cutline.counts.strata import changes
from cutline.engines.log import Entries, Log
from cutline.inputs.periods import Delay
from cutline.inputs.rows import Rows

# The normal deviates from which a share of labels has fallen, and has done so unequally.
_FALLEN, _UNEQUAL = 3.5, 2.5
# The share of labels that may go astray without meaning anything.
_STRAYS = 0.02
_ACTED = ("passed", "reviewed", "flagged")


@dataclass(frozen=True)
class LabelWeights:
    """How many rows a labelled one stands for. Its chance of a label may follow its period, group, action and score."""

    # By cell and action: 0 where the labels cannot be used, and NaN where all rows have one.
    scale: Array
    # Where the ranges of scores start, and one over the share labelled in each, by action.
    edges: Array
    rarity: Array

    def rarity_of(self, entries: Entries, action: Array) -> Array:
        return self.rarity[action, self.edges.searchsorted(entries.scores, "right")]

    def weighted(self, entries: Entries, action: Array) -> tuple[Rows, Array]:
        """The labelled rows that count, and their actions."""
        scale = self.scale[entries.cell, action]
        factor = np.where(np.isnan(scale), 1, scale * self.rarity_of(entries, action))
        kept = (factor > 0) & _labelled(entries)
        rows, factor = entries.rows.take(kept), factor[kept]
        cases = rows.sums.get("cases", 1.0)
        sums = {"weight": cases, "square": cases} | rows.sums
        powers = {name: 0 if name == "cases" else 2 if name.endswith(("square", "2")) else 1 for name in sums}
        return replace(rows, sums={name: own * factor ** powers[name] for name, own in sums.items()}), action[kept]


def labelled_rows(weights: LabelWeights | None, entries: Entries, action: Array) -> tuple[Rows, Array]:
    if weights is not None:
        return weights.weighted(entries, action)
    if entries.unlabelled is None:
        return entries.rows, action
    return entries.rows.take(~entries.unlabelled), action[~entries.unlabelled]


def _labelled(entries: Entries) -> Array:
    return np.ones(len(entries.scores), bool) if entries.unlabelled is None else ~entries.unlabelled


@dataclass(frozen=True)
class LabelCoverage:
    # By period, group and action: whether the labels can stand for its rows. They can where it has no rows.
    known: Array
    # How many periods should have their labels by now.
    due: int
    # None where every action is labelled in full or not at all.
    weights: LabelWeights | None
    # Of the labelled rows, weighted.
    tally: Tally
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, log: Log, actions: Actions, tally: Tally, delay: Delay | None) -> Self:
        due = log.periods.due(delay or Delay())
        rows, labelled = tally["cases"].sum(axis=-1), tally["cases"][..., :UNLABELLED].sum(axis=-1)
        # An unfinished period's labels are shown, unless they are known to be late.
        timely = (np.arange(len(rows)) < (due if delay and any(delay) else len(rows)))[:, None, None]
        partly = timely & (labelled > 0) & (labelled < rows)
        one_sided = _only_positives(tally["cases"].sum(axis=1)) & partly.any(axis=(1, 2))
        late = _fallen(rows.sum(axis=1), labelled.sum(axis=1)) & (delay is None) & partly.any(axis=(1, 2))
        partly &= ~(one_sided | late)[:, None, None]
        known, weights = timely & (labelled == rows), None
        found = list(_distrust(log, one_sided, late & ~one_sided))
        if partly.any():
            weights = _weights(log, actions, tally, partly)
            partly &= weights.scale.reshape(partly.shape) > 0
            tally = _reweighted(log, actions, weights)
        if partly.any():
            found.append(
                _weighted_finding(*(own[partly.any(axis=(1, 2))].sum(axis=(0, 1)) for own in (rows, labelled)))
            )
        return cls(known | partly, due, weights, tally, tuple(found))


def _only_positives(cases: Array) -> Array:
    """The periods in which labels seem to go to positives alone, as complaints and chargebacks do."""
    passed = cases[:, PASS]
    nowhere = not cases[..., NEGATIVE].any()
    return (passed[:, UNLABELLED] > 0) & (passed[:, NEGATIVE] == 0) & ((passed[:, POSITIVE] > 0) | nowhere)


def _fallen(rows: Array, labelled: Array) -> Array:
    """The later periods that have fewer labels than the earlier ones, and not by the same share for each action.

    That is how labels look that come sooner for one class, since the actions differ in their mix of classes.
    """
    having = np.flatnonzero(labelled.any(axis=1))
    earlier = having[: (len(having) + 1) // 2]
    usual = ratio(labelled[earlier].sum(axis=0), rows[earlier].sum(axis=0), 0)
    expected, total = rows * usual, labelled.sum(axis=1, keepdims=True)
    noise = _FALLEN * np.sqrt(2 * expected * (1 - usual))
    fallen = (expected - labelled > noise + _STRAYS * expected + 1).any(axis=1)
    alike = expected * ratio(total, expected.sum(axis=1, keepdims=True), 0)
    unequal = (abs(labelled - alike) > _UNEQUAL * np.sqrt(alike * np.maximum(1 - ratio(alike, rows, 0), 0))).any(axis=1)
    later = np.arange(len(rows)) > earlier.max(initial=0)
    # One such period makes the others that lack labels suspect too.
    return later & fallen & (np.cumsum((later & fallen & unequal)[::-1])[::-1] > 0)


def _weights(log: Log, actions: Actions, tally: Tally, partly: Array) -> LabelWeights:
    by_action, shape = partly.reshape(-1, 3), log.shape
    edges, rarity = _rarity(log, actions, by_action)
    unscaled = LabelWeights(np.ones(by_action.shape), edges, rarity)

    def standing_for(entries: Entries) -> Array:
        action, mass = actions.of(entries), 1.0 if entries.weight is None else entries.weight
        terms = {"": mass * unscaled.rarity_of(entries, action) * _labelled(entries)}
        return by_cell(entries.cell, action, (*shape, 3), terms)[""]

    scale = ratio(tally["weight"].sum(axis=-1), log.fold(standing_for, add), 0) * partly
    scale[tally["cases"][..., UNLABELLED] == 0] = np.nan
    return replace(unscaled, scale=scale.reshape(-1, 3))


def _rarity(log: Log, actions: Actions, partly: Array) -> tuple[Array, Array]:
    """From the cells that are partly labelled. It is 0 for an action of which some range has no label at all."""
    seen = log.some_scores(lambda entries: partly[entries.cell, actions.of(entries)] & _labelled(entries))
    edges = np.unique(np.concatenate([seen, np.nextafter(seen, np.inf)]))
    ranges = len(edges) + 1

    def count(entries: Entries) -> Array:
        action = actions.of(entries).astype(np.intp)
        cases = partly[entries.cell, action] * entries.rows.sums.get("cases", 1.0)
        codes = action * ranges + edges.searchsorted(entries.scores, "right")
        return np.array([np.bincount(codes, own, 3 * ranges) for own in (cases, cases * _labelled(entries))])

    rarity = np.zeros((3, ranges))
    for action, (rows, labelled) in enumerate(log.fold(count, add).reshape(2, 3, ranges).swapaxes(0, 1)):
        starts = [0, *sorted(changes(rows, labelled)[0])]
        rows, labelled = np.add.reduceat(rows, starts), np.add.reduceat(labelled, starts)
        if labelled.all():
            rarity[action] = np.repeat(rows / labelled, np.diff([*starts, ranges]))
    changing = np.flatnonzero(np.diff(rarity).any(axis=0))
    return edges[changing], rarity[:, [0, *(changing + 1)]]


def _reweighted(log: Log, actions: Actions, weights: LabelWeights) -> Tally:
    shape = log.shape
    return log.fold(lambda entries: Tally.of(*weights.weighted(entries, actions.of(entries)), None, shape), add)


def _distrust(log: Log, one_sided: Array, late: Array) -> Iterator[Finding]:
    def which(periods: Array) -> str:
        return f"{counted(periods.sum(), log.periods.unit)} from {printable(log.periods.names[periods.argmax()])}"

    wait = f"If labels take time, say how long, as in {option('label_delay', '45d')}."
    if one_sided.any():
        message = (
            f"In {which(one_sided)}, only positives have a label among the passed rows. Those are no fair sample, so "
            f"they are not judged. {wait} If a row without a label is a negative, fill that in."
        )
        yield Finding("only-positives-labelled", message)
    if late.any():
        message = f"In {which(late)}, fewer rows have a label than before. Early labels may be no fair sample"
        yield Finding("labels-late", f"{message}, so they are not judged yet. {wait} If they do not, say 0d.")


def _weighted_finding(rows: Array, labelled: Array) -> Finding:
    actions = [action for action in range(FLAG, -1, -1) if rows[action]]
    shares = listed([f"{percent(labelled[action] / rows[action])} of the {_ACTED[action]}" for action in actions])
    message = (
        f"Where only some rows have a label, {shares} rows do. They are weighted to stand for the rest, which is "
        "right if a row's chance of a label follows its action and its score, but not its class."
    )
    return Finding("labels-weighted", message)
