"""The maximum-likelihood logistic regression, and a penalised one where that does not exist."""

import warnings
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.inference.distributions import special

PENALTY_IF_SEPARATED = 1.0
_NO_PENALTY = 1e-30


class Fitted(NamedTuple):
    # For the rows that were held out, as probabilities.
    scores: Array
    training_rows: int
    separated: bool
    deviance: float


def require_sklearn() -> type:
    try:
        from sklearn.linear_model import LogisticRegression
    except ImportError:
        raise InputError("This needs scikit-learn, which is not installed: pip install 'cutline[sklearn]'") from None
    return LogisticRegression


def fit_logistic(inputs: Array, positive: Array, training: Array, penalty: float) -> Fitted:
    inputs, truth = _independent(inputs, training), positive[training]
    logits = _logits(inputs, truth, training, penalty)
    separated = not penalty and _separated(inputs[training], truth, logits[training])
    if separated:
        logits = _logits(inputs, truth, training, PENALTY_IF_SEPARATED)
    deviance = -2 * special().log_expit(np.where(truth, 1, -1) * logits[training]).sum()
    return Fitted(special().expit(logits[~training]), len(truth), separated, float(deviance))


def _independent(inputs: Array, training: Array) -> Array:
    """Rotated, and without the directions in which training rows do not vary, such as a column that repeats another."""
    centred = inputs - inputs[training].mean(axis=0)
    spread, directions = np.linalg.eigh(centred[training].T @ centred[training])
    return centred @ directions[:, spread > 1e-13 * spread.max(initial=0)]


def _logits(inputs: Array, truth: Array, training: Array, penalty: float) -> Array:
    if not inputs.shape[1]:
        return np.full(len(inputs), special().logit(truth.mean()))
    # The default solver stops so early that it can change the confusion matrix.
    model = require_sklearn()(solver="newton-cholesky", tol=1e-10, max_iter=200)
    # Weights scale the default penalty of 1, whose parameter has another name from scikit-learn 1.10 on.
    weights = np.full(len(truth), 1 / max(penalty, _NO_PENALTY))
    with warnings.catch_warnings():
        # Whether it converged is tested afterwards.
        warnings.simplefilter("ignore")
        return model.fit(inputs[training], truth, weights).decision_function(inputs)


def _separated(inputs: Array, truth: Array, logits: Array) -> bool:
    """Whether the likelihood has no maximum.

    Extreme scores do not show it. At a maximum, one more Newton step moves nothing; where some rows can be separated,
    every step moves their logits by about 1, for ever.
    """
    sign = np.where(truth, 1.0, -1.0)
    if (sign * logits > 0).all():
        return True
    # Past this, a row's weight would be lost to rounding.
    margin = np.clip(sign * logits, -40, 40)
    root = np.sqrt(special().expit(margin) * special().expit(-margin))
    design = np.column_stack([np.ones(len(inputs)), inputs])
    step = np.linalg.lstsq(design * root[:, None], sign * special().expit(-margin) / root, rcond=1e-14)[0]
    return bool(np.abs(design @ step).max() > 0.1)
