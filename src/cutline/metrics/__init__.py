"""One record and one formula for each metric. Importing the package registers them all, in display order."""

from cutline.metrics import threshold  # isort: skip
from cutline.metrics import ranking  # isort: skip
from cutline.metrics import probability  # isort: skip

__all__ = ["probability", "ranking", "threshold"]
