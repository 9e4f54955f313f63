"""A review band chosen for a goal."""

import polars as pl

from cutline.basics.lazy import lazy
from cutline.results.choice import Choice
from cutline.summaries.choice import BandChoiceSummary


class Band(Choice):
    """What `choose(goal, review=True)` returns: flag from `threshold`, review from `review_from`, and pass the rest.

    >>> import cutline as cl
    >>> ev = cl.evaluate([1, 1, 0, 1, 0, 0], [0.9, 0.8, 0.6, 0.5, 0.3, 0.1])
    >>> band = ev.choose("minimize review_rate where fnr <= 0 and fpr <= 0", review=True, guarantee=False)
    >>> band.threshold, band.review_from, band.zones["rows"].to_list()
    (0.7, 0.4, [2, 2, 2])
    """

    @lazy
    def overview(self) -> BandChoiceSummary:
        return BandChoiceSummary(self._choice)

    @property
    def review_from(self) -> float | None:
        """None if the goal failed. It equals `threshold` where the goal needs no review."""
        return None if self.status == "failed" else self._choice.rule.review_from

    @property
    def zones(self) -> pl.DataFrame | None:
        """A row for each action, with its `share` of the cases, its `positives` and its `likelihood_ratio`."""
        return None if self.confusion is None else self.confusion.zones

    def table(self, *metrics: str) -> pl.DataFrame:
        return super().table(*metrics).with_columns(review_from=self.review_from)
