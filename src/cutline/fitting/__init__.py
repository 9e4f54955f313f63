"""A baseline model: scores for a table of features, none from a model that saw its row."""

from cutline.fitting.result import FittedScores
from cutline.fitting.scoring import fit

__all__ = ["FittedScores", "fit"]
