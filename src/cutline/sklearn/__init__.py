"""cutline's metrics and goals inside scikit-learn. It needs the extra: `pip install 'cutline[sklearn]'`."""

try:
    import sklearn as _sklearn  # noqa: F401
except ImportError as error:
    raise ImportError("cutline.sklearn needs scikit-learn: pip install 'cutline[sklearn]'") from error

from cutline.sklearn.responses import UnprovenWarning
from cutline.sklearn.scoring import scorer
from cutline.sklearn.threshold import ThresholdClassifier

__all__ = ["ThresholdClassifier", "UnprovenWarning", "scorer"]
