"""What is known of a row before it has a label, as a few small codes: its scores, its decisions and its judge's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np

from cutline.basics.arrays import Array, scrambled
from cutline.basics.wording import figure, listed, printable, quoted
from cutline.counts.strata import Kind, changes, even_cuts
from cutline.engines.store import Batches
from cutline.inputs.batch import Batch
from cutline.inputs.encoding import absent_rows, class_places, unlabelled_rows
from cutline.inputs.judge import Judge
from cutline.inputs.labels import Label
from cutline.inputs.probabilities import softmax
from cutline.inputs.request import FREQUENCY, STRATUM, Key
from cutline.inputs.schema import Schema

# The share labelled may change at any labelled score, of up to so many.
_MOST_SCORES = 2**20
# Of many models, those that say most about which rows have a label.
_MOST_MODELS = 3
_CUSTOMARY = 0.5


@dataclass(frozen=True)
class Trait:
    name: str
    kind: Kind
    read: Callable[[Batch], Array]
    # For a range, the values at which a new code starts. For an answer, what its first codes stand for.
    edges: Array | None = None
    labels: tuple[Label, ...] = ()

    def codes(self, batch: Batch) -> Array:
        values = self.read(batch)
        return values.astype(np.intp) if self.edges is None else self.edges.searchsorted(values, "right")

    @property
    def customary(self) -> int | None:
        if self.edges is None or _CUSTOMARY not in self.edges:
            return None
        return int(self.edges.searchsorted(_CUSTOMARY, "right"))

    def described(self, codes: Array) -> str:
        """Such as "a score below 0.8"."""
        if self.edges is None:
            names = [self.labels[code] if code < len(self.labels) else None for code in codes]
            answers = dict.fromkeys("missing or unknown" if name is None else quoted(name) for name in names)
            return f"{self.name} {listed(list(answers), 4, 'or')}" if self.labels else self.name
        low, high = np.concatenate([[-np.inf], self.edges, [np.inf]])[[codes.min(), codes.max() + 1]]
        if np.isinf(low) or np.isinf(high):
            return f"{self.name} {f'below {figure(high)}' if np.isinf(low) else f'above {figure(low)}'}"
        return f"{self.name} from {figure(low)} to {figure(high)}"


def cases_of(batch: Batch) -> Array | None:
    """What each row counts for, unless each is one case."""
    cases = None
    if (given := batch.numbers.get(FREQUENCY)) is not None:
        cases = np.where(False if given.missing is None else given.missing, 1.0, given.values)
    if batch.weightless is None:
        return cases
    return np.where(batch.weightless, 0.0, 1.0 if cases is None else cases)


def traits_of(batches: Batches, schema: Schema, judge: Judge | None, stratified: bool) -> list[Trait]:
    """In the order in which they part the rows."""
    given = [Trait("a missing value", "given", partial(_incomplete, schema))]
    if stratified:
        given.append(Trait("", "given", lambda batch: batch.numbers[STRATUM].values))
    measured = {name: [_measured(own, batches, schema) for own in _of_model(schema, name)] for name in schema.kinds}
    telling = sorted(sorted(measured), key=lambda name: -max(deviance for _, deviance in measured[name]))
    traits = [trait for name in sorted(telling[:_MOST_MODELS]) for trait, _ in measured[name]]
    if schema.grouping.columns:
        traits.append(Trait("one of the groups", "group", partial(_groups, schema)))
    if judge is None:
        return given + traits
    if judge.places is None:
        scores = Trait("a judge's score", "range", lambda batch: _lowest_if_missing(judge.answers(batch)))
        return [*given, _measured(scores, batches, schema)[0], *traits]
    answers = Trait("the judge's label", "answer", judge.answers, labels=schema.labels)
    disputes = [
        Trait("a judge that agrees or not", "answer", partial(_agrees, judge, trait.read))
        for trait in traits
        if trait.kind == "answer"
    ]
    return [*given, *disputes, *traits, answers]


def _of_model(schema: Schema, name: str) -> list[Trait]:
    of = f" of {printable(name, 40)}" if name else ""
    keys, kind = schema.keys(name), schema.kinds[name]
    if kind == "scores":
        return [Trait(f"a score{of}", "range", partial(_scores, keys[0]))]
    if kind == "labels":
        decided = partial(class_places, schema=schema, key=keys[0])
        return [Trait(f"the prediction{of}", "answer", decided, labels=schema.labels)]
    table = partial(_probabilities, schema, keys)
    return [
        Trait(f"the prediction{of}", "answer", lambda batch: table(batch).argmax(axis=0), labels=schema.labels),
        Trait(f"a top probability{of}", "range", lambda batch: _lowest_if_missing(table(batch).max(axis=0))),
    ]


def _incomplete(schema: Schema, batch: Batch) -> Array:
    absent = [rows for key, rows in absent_rows(batch, schema).items() if key.role != "truth"]
    return np.logical_or.reduce([np.zeros(batch.rows, bool), *absent])


def _groups(schema: Schema, batch: Batch) -> Array:
    codes = schema.grouping.codes(batch)
    assert codes is not None
    return codes


def _agrees(judge: Judge, decided: Callable[[Batch], Array], batch: Batch) -> Array:
    return judge.answers(batch) == decided(batch)


def _scores(key: Key, batch: Batch) -> Array:
    numbers = batch.numbers[key]
    values = numbers.values.astype(float, copy=False)
    return values if numbers.missing is None else np.where(numbers.missing, -np.inf, values)


def _probabilities(schema: Schema, keys: list[Key], batch: Batch) -> Array:
    table = np.stack([batch.numbers[key].values for key in keys])
    return softmax(table) if schema.logits else table


def _lowest_if_missing(values: Array) -> Array:
    return np.fmax(values, -np.inf, dtype=float)


def _measured(trait: Trait, batches: Batches, schema: Schema) -> tuple[Trait, float]:
    """With the edges that its strata may have, and how clearly the share labelled changes with it."""
    if trait.kind == "answer":
        edges = np.arange(1.0, len(schema.labels) + 1)
        return trait, changes(*batches.fold(partial(_tally, trait, edges, schema), add))[1]
    seen = batches.fold(lambda batch: _few(trait.read(batch)[~unlabelled_rows(batch, schema)]), _few)
    seen = seen[np.isfinite(seen)]
    customary = [_CUSTOMARY] if len(seen) and seen[0] >= 0 and seen[-1] <= 1 else []
    # Each labelled score has a cell of its own, so that a change can fall on either side of it.
    edges = np.unique(np.concatenate([seen, np.nextafter(seen, np.inf), customary]))
    rows, labelled = batches.fold(partial(_tally, trait, edges, schema), add)
    cuts, deviance = changes(rows, labelled)
    starts = np.array([*cuts, *even_cuts(labelled)], np.intp)
    return replace(trait, edges=np.unique([*edges[starts[starts > 0] - 1], *customary])), deviance


def _few(*values: Array) -> Array:
    """The distinct ones in order. Of too many, a hash picks the same whatever the batches are."""
    distinct = np.unique(np.concatenate(values))
    if len(distinct) <= _MOST_SCORES:
        return distinct
    return np.sort(distinct[scrambled(distinct).argpartition(_MOST_SCORES)[:_MOST_SCORES]])


def _tally(trait: Trait, edges: Array, schema: Schema, batch: Batch) -> Array:
    """All cases, and the labelled ones, below the first edge and from each edge to the next."""
    values, cases, labelled = trait.read(batch), cases_of(batch), ~unlabelled_rows(batch, schema)

    def counted(which: Array | slice) -> Array:
        if cases is not None:
            return np.bincount(edges.searchsorted(values[which], "right"), cases[which], len(edges) + 1)
        ordered = np.sort(values[which])
        return np.diff(ordered.searchsorted(edges), prepend=0, append=len(ordered))

    return np.array([counted(slice(None)), counted(labelled)], float)
