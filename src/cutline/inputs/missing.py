"""Batches as they would be under other assumptions about their missing values."""

from collections import Counter
from dataclasses import replace
from typing import Literal

import numpy as np

from cutline.basics.arrays import Array
from cutline.inputs.batch import Batch
from cutline.inputs.encoding import absent_rows, class_places
from cutline.inputs.labels import Label
from cutline.inputs.multilabel import indicator
from cutline.inputs.numbers import Numbers
from cutline.inputs.probabilities import softmax
from cutline.inputs.request import TRUTH, Key
from cutline.inputs.schema import Schema
from cutline.inputs.vectors import Categorical

# Whether to look for a missing truth among all rows, or for another missing value across the classes or within one.
Among = Literal["rows", "classes"] | int
# What a row can lack besides its truth and an answer.
_DETAILS = ("cost", "value", "weight", "frequency", "cluster", "stratum")


def count_gaps(schema: Schema, batch: Batch) -> Counter[str | int | None]:
    """The rows that could otherwise count: unanswered by model, without a truth under None, incomplete by class."""
    absent = absent_rows(batch, schema)
    weightless = batch.weightless
    weighty = np.ones(batch.rows, bool) if weightless is None else ~weightless
    gaps: Counter[str | int | None] = Counter({None: int(np.count_nonzero(weighty & absent.get(TRUTH, False)))})
    usable = weighty & ~_any_of(absent, [key for key in absent if key.role not in ("score", "prediction")], batch)
    for model in schema.kinds:
        gaps[model] = int(np.count_nonzero(usable & _any_of(absent, schema.keys(model), batch)))
    incomplete = weighty & _incomplete(absent, batch)
    return gaps + Counter(class_places(batch, schema, TRUTH)[incomplete].tolist())


def _incomplete(absent: dict[Key, Array], batch: Batch) -> Array:
    """The rows that have their truth and all answers, and lack something else."""
    details = [key for key in absent if key.role in _DETAILS]
    return _any_of(absent, details, batch) & ~_any_of(absent, [key for key in absent if key not in details], batch)


def answered_with(schema: Schema, model: str, beside: str, batch: Batch) -> Batch:
    """Without the rows that only `beside` left unanswered."""
    absent = absent_rows(batch, schema)
    return batch.take(_any_of(absent, schema.keys(model), batch) | ~_any_of(absent, schema.keys(beside), batch))


def _any_of(absent: dict[Key, Array], keys: list[Key], batch: Batch) -> Array:
    return np.logical_or.reduce([np.zeros(batch.rows, bool), *(absent[key] for key in keys if key in absent)])


def narrowed(schema: Schema, models: list[str]) -> tuple[Schema, set[Key]]:
    """The schema of only these models, and the columns of the others."""
    others = {key for model in schema.kinds if model not in models for key in schema.keys(model)}
    return replace(
        schema,
        kinds={model: schema.kinds[model] for model in models},
        reversed=schema.reversed.intersection(models),
        places={key: places for key, places in schema.places.items() if key not in others},
        tables={model: keys for model, keys in schema.tables.items() if model in models},
    ), others


def within_unit_range(keys: list[Key], batch: Batch) -> bool:
    columns = [batch.numbers[key].present() for key in keys]
    return all(values.min(initial=0) >= 0 and values.max(initial=1) <= 1 for values in columns)


def with_worst_scores(schema: Schema, model: str, unit_range: bool, batch: Batch) -> Batch:
    """Where the model gave no answer, its true class gets the least score, and every other class the greatest."""
    keys = schema.keys(model)
    unanswered = _any_of(absent_rows(batch, schema), keys, batch)
    truth = class_places(batch, schema, TRUTH)
    numbers = dict(batch.numbers)
    # A column of scores is that of the positive class, unless lower ones mean positive.
    for place, key in enumerate(keys, int(schema.task == "binary" and model not in schema.reversed)):
        values = batch.numbers[key].values
        if unit_range:
            shared = len(keys) > 2 and schema.logits is None and schema.task == "multiclass"
            worst = np.array([0, 1 / (len(keys) - 1)]) if shared else np.array([0, 1], values.dtype)
        elif values.dtype.kind == "f":
            worst = np.array([-np.inf, np.inf])
        else:
            worst = np.array([np.iinfo(values.dtype).min, np.iinfo(values.dtype).max], values.dtype)
        if values.dtype.kind == "f":
            worst = worst.astype(values.dtype)
        positive = batch.numbers[indicator(place)].values if schema.task == "multilabel" else truth == place
        numbers[key] = Numbers(np.where(unanswered, np.where(positive, *worst), values))
    return replace(batch, numbers=numbers)


def as_places(schema: Schema, key: Key, batch: Batch) -> Batch:
    """With each predicted value replaced by its place, and a missing one by that of no class."""
    coded = batch.labels[key]
    places: list[Label] = [schema.places[key].get(value, len(schema.labels)) for value in coded.values]
    return replace(batch, labels=batch.labels | {key: Categorical(coded.codes, places)})


def by_missingness(schema: Schema, model: str, among: Among, batch: Batch) -> Batch:
    """Rows that the model answered. Their truth is whether they lack a value, and their score is its answer."""
    absent, keys = absent_rows(batch, schema), schema.keys(model)
    if schema.kinds[model] == "labels":
        scores = class_places(batch, schema, keys[0])
    elif schema.kinds[model] == "scores":
        scores = batch.numbers[keys[0]].values
    else:
        table = np.stack([batch.numbers[key].values for key in keys])
        scores = (softmax(table) if schema.logits else table).max(axis=0)
    kept, truth = ~_any_of(absent, keys, batch), class_places(batch, schema, TRUTH)
    lacking, gone = _any_of(absent, [TRUTH], batch), ["score", "prediction", "cost", "value"]
    if among != "rows":
        kept &= ~lacking if among == "classes" else ~lacking & (truth == among)
        lacking, scores = _incomplete(absent, batch), truth if among == "classes" else scores
        gone += _DETAILS
    rest = batch.without({key for key in (*batch.labels, *batch.numbers) if key.role in gone})
    rest.labels[TRUTH] = Categorical(lacking.view(np.uint8), [False, True])
    rest.numbers[Key("score", model)] = Numbers(scores)
    return rest.take(kept)
