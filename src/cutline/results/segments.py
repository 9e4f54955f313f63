"""Where a model is worse."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from cutline.analysis.model import Threshold
from cutline.analysis.segments import Segmentation
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.options import option
from cutline.basics.threads import check_not_forked
from cutline.engines.features import DescribedRows
from cutline.inputs.labels import as_labels
from cutline.metrics.names import lookup
from cutline.results.base import Result
from cutline.results.following import following
from cutline.results.options import Options, by_name, refuse, request_of
from cutline.summaries.segments import SegmentsSummary


class Segments(Result):
    """What `cutline.segments` returns. Its length is the number of confirmed segments.

    >>> import cutline as cl
    >>> found = cl.segments([1] * 400, [0.9] * 300 + [0.1] * 100, features={"age": range(400)})
    >>> len(found), found.metric
    (1, 'error_rate')
    """

    _found: Segmentation

    def __init__(self, found: Segmentation) -> None:
        self._set(_found=found)

    @lazy
    def overview(self) -> SegmentsSummary:
        return SegmentsSummary(self._found)

    @property
    def paths(self) -> tuple[Path, ...]:
        return self._found.metadata.paths

    @property
    def metric(self) -> str:
        return self._found.metric.name

    def __len__(self) -> int:
        return len(self._found.segments)

    def __bool__(self) -> bool:
        """Whether any segment was confirmed."""
        return len(self) > 0

    def table(self) -> pl.DataFrame:
        """The confirmed segments, worst first. `rows` counts all of a segment's; the values are of those `held_out`.

        >>> import cutline as cl
        >>> cl.segments([1] * 400, [0.9] * 300 + [0.1] * 100, features={"age": range(400)}).table().columns
        ['segment', 'rows', 'value', 'low', 'high', 'rest', 'held_out']
        """
        return self._found.table()

    def positions(self, segment: int) -> pl.Series:
        """Where the rows of a segment stand in the data. Both count from 0.

        >>> import cutline as cl
        >>> cl.segments([1] * 400, [0.9] * 300 + [0.1] * 100, features={"age": range(400)}).positions(0).min()
        300
        """
        if segment not in range(len(self)):
            raise InputError(f"There is no segment {segment}: they count from 0, and there are {len(self)}.")
        return pl.Series("row", self._found.segments[segment].positions)


def segments(
    y_true: object,
    y_score: object,
    *,
    features: object = None,
    threshold: Threshold | None = None,
    metric: str = "error_rate",
    ignore: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    lower_is_positive: bool = False,
    predicted: bool | None = None,
    **options: Unpack[Options],
) -> Segments:
    """Search features, alone and in pairs, for places where the model is worse. It takes the options of `evaluate`.

    One half of the rows is searched. The other half confirms what was found, and gives its values.

    Args:
        y_score: Scores or predicted labels; or for many classes, probabilities.
        features: A frame, a matrix or a dictionary of columns. With `data`, names, and by default all the others.
        metric: What "worse" goes by, such as "recall", "expected_cost" or "roc_auc".
        ignore: Columns of `data` that are no features, such as another model's scores.
        categorical: Features whose numbers are codes.

    >>> import cutline as cl
    >>> found = cl.segments([1] * 400, [0.9] * 300 + [0.1] * 100, features={"age": range(400)}, threshold=0.5)
    >>> found.table().select("segment", "rows", "value", "rest").rows()
    [('age >= 300', 100, 1.0, 0.0)]
    """
    check_not_forked()
    refuse(options, ("partly_labelled", "judge", "priors"), "segments")
    wanted = lookup(metric)
    if features is None and options.get("data") is None:
        raise InputError("Pass features=, a frame or a dictionary of columns; or data=, to search its other columns.")
    named = None if features is None else _by_name(features)
    options, roles = following(threshold, options, {"predicted": predicted, "lower_is_positive": lower_is_positive})
    if options.get("unmatched") == "abstain":
        raise InputError(f"Segments are found among all rows, so count abstentions as {option('unmatched', 'wrong')}.")
    request, scenario = request_of(y_true, options, None, models={"": y_score}, named_pair_is_multiclass=True, **roles)
    if request.task == "multilabel":
        raise InputError("Segments are found for one label at a time. Pass its column of the truth, and of the scores.")
    if request.task == "multiclass" and options.get("costs") is not None:
        raise InputError(f"With many classes, segments go by the error rate, so leave {option('costs')} out.")
    ignored, codes = ([str(name) for name in as_labels(names)] for names in (ignore, categorical))
    return Segments(Segmentation.of(DescribedRows.of(request, named, ignored, codes), wanted, threshold, scenario))


def _by_name(features: object) -> dict[str, object]:
    if isinstance(features, np.ndarray) and features.ndim == 2:
        return {f"x{place}": column for place, column in enumerate(features.T)}
    return by_name([features] if isinstance(features, str) else features, "feature")
