"""A baseline model: scores for a table of features, none from a model that saw its row."""

from cutline.fitting.result import FittedScores, check_scores_name
from cutline.fitting.scoring import fit

__all__ = ["FittedScores", "check_scores_name", "fit"]
