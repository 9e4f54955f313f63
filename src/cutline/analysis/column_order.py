"""Unnamed columns follow the classes sorted as text, as in scikit-learn. Other tools put c2 before c10."""

import re

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import listed, quoted
from cutline.engines.dataset import MulticlassDataset
from cutline.inputs.request import TRUTH, Request


def refuse_counting_order(dataset: MulticlassDataset, request: Request) -> None:
    """Where the columns fit the truth better in the order of the classes' numbers."""
    labels, sample = dataset.schema.labels, dataset.sample
    unnamed = [name for name, table in request.tables.items() if not table.names_all(labels)]
    if not unnamed or request.labels is not None or not all(isinstance(label, str) for label in labels):
        return
    padded = [re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(label)) for label in labels]
    counting = np.argsort(padded, kind="stable")
    if (counting == np.arange(len(labels))).all():
        return
    truth = sample.cells.keys[TRUTH]
    for name in unnamed:
        top = sample.probabilities[name].argmax(axis=0)
        if (counting[top] == truth).sum() > (top == truth).sum():
            order = listed([quoted(labels[place]) for place in counting], 4)
            raise InputError(
                f"The columns of probabilities have no names, and seem to follow the classes' numbers ({order}) "
                f"rather than their order as text. Give the columns' order with {option('labels')}."
            )
