"""A truth or scores that come as a matrix: one-hot classes, and the two columns of `predict_proba`."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option, spelled
from cutline.basics.wording import all_quoted
from cutline.inputs.frames import column_names, columns_of, is_frame
from cutline.inputs.labels import Label, Matcher, as_labels, in_plain_order
from cutline.inputs.nested import as_matrix
from cutline.inputs.tensors import is_batches, unbatched
from cutline.inputs.vectors import Categorical

# Two shares that were each rounded to two decimals, or to bfloat16, add up to 1 this closely.
_ROUNDING = 0.0101
# No logits add up to 1 in so many rows by chance.
_ROWS_OF_SHARES = 10


def matrix_of(column: Any, title: str) -> Array | None:
    """As `as_matrix`, and also of a frame."""
    if is_frame(column) and len(column_names(column)) > 1:
        column = np.column_stack([np.asarray(own) for own in columns_of(column).values()])
    return as_matrix(column, title)


def refuse_tokens(model: Any) -> None:
    shape: Sequence[int] = getattr(model[0] if is_batches(model) else model, "shape", ())
    if len(shape) > 2:
        raise InputError(
            f"The model's output has the shape {tuple(shape)}. If it has a row for each token or pixel, flatten both: "
            f"y.reshape(-1) and z.reshape(-1, {shape[-1]}), with the classes on the last axis. Tokens of one sequence "
            "are not independent, so give each one's sequence as cluster=."
        )


def are_shares(matrix: Array) -> bool:
    """Whether its rows are clearly probabilities that add up to 1. Missing ones are passed over."""
    if (matrix[:_ROWS_OF_SHARES] < 0).any() or (matrix < 0).any():
        return False
    off = abs(matrix.sum(axis=1, dtype=float) - 1)
    return not (off > _ROUNDING).any() and int(np.count_nonzero(off <= _ROUNDING)) >= _ROWS_OF_SHARES


def no_logits() -> InputError:
    return InputError(
        "Each row's scores lie in [0, 1] and add up to 1, so they are probabilities and no logits. Pass the logits, "
        f"or leave out {option('logits', True)}."
    )


def as_given(truth: Any, models: Mapping[str, Any], binary: bool, logits: bool | None) -> tuple[Any, dict[str, Any]]:
    """With tensors, lists of batches and columns of lists as arrays. The truth tells how many rows there are."""
    if is_batches(truth):
        truth = unbatched(
            truth, len(truth) if _are_rows(truth, next(iter(models.values()), None), binary, logits) else None
        )
    truth, plain = unbatched(truth), {}
    for name, model in models.items():
        if is_batches(model):
            model = unbatched(model, len(truth if isinstance(truth, Sized) and not isinstance(truth, str) else model))
        model = unbatched(model)
        matrix = None if isinstance(model, np.ndarray | list) else as_matrix(model, "y_pred")
        plain[name] = model if matrix is None else matrix
    return truth, plain


def _are_rows(truth: Sequence[Any], model: Any, binary: bool, logits: bool | None) -> bool:
    """Whether a list of vectors is one-hot rows, and not batches."""
    classes = unbatched(truth, len(truth))
    if not isinstance(classes, np.ndarray) or classes.shape[0] != len(truth) or classes.ndim != 2:
        return False
    if classes.shape[1] < 2 or not _is_one_hot(classes).all():
        return False
    answers = np.asarray(unbatched(model, len(truth)))
    if answers.shape != classes.shape:
        return answers.shape[:1] == classes.shape[:1]
    if answers.dtype.kind != "f" or (binary and classes.shape[1] > 2):
        return False
    if (abs(answers.sum(axis=1) - 1) <= _ROUNDING).all():
        return True
    if binary and not logits:
        return False
    raise InputError(
        f"The truth is a list of {len(truth):,} vectors with one 1 each, which may be one-hot rows or batches of 0 "
        "and 1. For rows, pass np.stack(...) of each list; for batches, np.concatenate(...)."
    )


def _is_one_hot(matrix: Array) -> Array:
    return ((matrix == 1).sum(axis=1) == 1) & (np.count_nonzero(matrix, axis=1) == 1)


def one_hot_labels(truth: Any) -> list[Label]:
    """All its columns are classes, in their order, even those that no row has. Nothing unless it is a matrix."""
    if (matrix := matrix_of(truth, "y_true")) is None:
        return []
    return as_labels(column_names(truth) if is_frame(truth) else range(matrix.shape[1]))


def one_hot_classes(matrix: Array, given: object, labels: Sequence[Label] | None, title: str) -> Categorical:
    """The columns stand for the `labels`, or for a frame's names, or for 0, 1 and so on."""
    absent = np.isnan(matrix).all(axis=1)
    if len(wrong := np.flatnonzero(~_is_one_hot(matrix) & ~absent)):
        raise InputError(
            f"{title} must be one column, but has the shape {matrix.shape}. As one-hot classes it would have a single "
            f"1 in each row, which row {wrong[0] + 1:,} has not. If a row can have several labels, use "
            f"{spelled('cl.multilabel', '--multilabel')}. If these are soft labels, pass y.argmax(axis=1).",
            column=title,
        )
    width = matrix.shape[1]
    names = as_labels(column_names(given)) if is_frame(given) else list(labels or range(width))
    if len(names) != width:
        raise InputError(f"{title} is one-hot in {width:,} columns, but {option('labels')} lists {len(names):,}.")
    return Categorical(np.where(absent, width, matrix.argmax(axis=1)), [*names, *[None] * bool(absent.any())])


def both_columns(matrix: Array, logits: bool | None, title: str) -> tuple[Array, Array]:
    """The scores of the first class and of the second. A softmax of two logits is the sigmoid of their difference."""
    shape = f"{title} must be one column, but has the shape {matrix.shape}"
    pick = f"pass the column of the positive class, such as {spelled('proba[:, 1]', 'probs[1]')}"
    if matrix.shape[1] > 2:
        many, several = spelled("cl.multiclass", "--proba"), spelled("cl.multilabel", "--multilabel")
        raise InputError(f"{shape}. If a row has one class, use {many}; if several labels, {several}. Or {pick}.")
    if logits:
        if are_shares(matrix):
            raise no_logits()
        with np.errstate(invalid="ignore"):
            lead = matrix[:, 1].astype(float) - matrix[:, 0]
        return -lead, lead
    if (abs(matrix.sum(axis=1, dtype=float) - 1) > _ROUNDING).any() or (matrix < 0).any():
        raise InputError(
            f"{shape}, and its columns are not probabilities that add up to 1. If they are logits, say "
            f"{option('logits', True)}. If they are two models, use {spelled('cl.compare', '`cutline compare`')}. "
            f"Or {pick}.",
            column=title,
        )
    return matrix[:, 0], np.where(np.isnan(matrix[:, 0]), matrix[:, 0], matrix[:, 1])


def positive_comes_first(given: object, classes: Sequence[Label], labels: Sequence[Label] | None, title: str) -> bool:
    """Of two columns, for the negative and the positive class. They follow their names, or the sorted classes."""
    negative, positive = classes
    names = column_names(given) if is_frame(given) else [0, 1]
    if names != [0, 1]:
        order: Sequence[Label] = as_labels(names)
    elif negative is None:
        order = [0, 1] if positive == 1 and labels is None else []
    else:
        order = labels or in_plain_order(classes)
    if (found := Matcher(order).find(positive)) is None:
        known = f"are named {all_quoted(order)}" if order else "have no names"
        raise InputError(
            f"{title} has two columns that {known}, so the positive class's is not known. Pass that column alone."
        )
    return order.index(found) == 0
