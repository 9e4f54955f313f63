"""Unnamed columns follow the sorted classes, as in scikit-learn. Other tools count c2 before c10, and -1 as none."""

import re
from dataclasses import replace

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import listed, quoted
from cutline.engines.dataset import MulticlassDataset
from cutline.inputs.labels import understood
from cutline.inputs.multiclass import doubtful_code
from cutline.inputs.request import TRUTH, Key, Request


def with_checked_order(dataset: MulticlassDataset, request: Request) -> MulticlassDataset:
    """Refuses columns that fit the truth better in another order that is in common use."""
    labels, sample = dataset.schema.labels, dataset.sample
    unnamed = [name for name, table in request.tables.items() if not table.names_all(labels)]
    if not unnamed or request.labels is not None:
        return dataset
    truth, cases, places = sample.cells.keys[TRUTH], sample.cells["cases"], np.arange(len(labels))

    def fit_better(order: Array) -> bool:
        """If each column stood for the class at that place. Rows of a class without a column are left aside."""
        tops, among = (sample.cells.keys[Key("prediction", name)] for name in unnamed), np.isin(truth, order)
        return any(cases[order[top] == truth].sum() > cases[(top == truth) & among].sum() for top in tops)

    if [understood(label) for label in labels] == (places - 1).tolist():
        if fit_better(places + 1):
            raise doubtful_code(request.title(TRUTH), -1)
        message = (
            f"The columns have no names, so the first is taken for the class -1. If -1 means no label, say "
            f"{option('missing', -1)}. To confirm the order, give {option('labels')}."
        )
        findings = (*dataset.metadata.findings, Finding("column-order", message))
        return replace(dataset, metadata=replace(dataset.metadata, findings=findings))
    if all(isinstance(label, str) for label in labels):
        padded = [re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(label)) for label in labels]
        counting = np.argsort(padded, kind="stable")
        if (counting != places).any() and fit_better(counting):
            order = listed([quoted(labels[place]) for place in counting], 4)
            raise InputError(
                f"The columns of probabilities have no names, and seem to follow the classes' numbers ({order}) "
                f"rather than their order as text. Give the columns' order with {option('labels')}."
            )
    return dataset
