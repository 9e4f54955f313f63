"""When a result for many labels deserves a word of caution."""

from collections.abc import Callable, Collection, Iterator, Mapping

from cutline.analysis.binary import BinaryModel, ScoredModel
from cutline.analysis.findings import FEW, NO_BETTER
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import all_quoted
from cutline.metrics.multilabel import LabelMetric
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Metric
from cutline.metrics.threshold import precision


def of_labels(models: Mapping[str, BinaryModel], asked: Collection[Metric]) -> Iterator[Finding]:
    def named(test: Callable[[BinaryModel], object]) -> str:
        return all_quoted([name for name, own in models.items() if test(own)], 5)

    averages = [own for own in asked if isinstance(own, LabelMetric) and own.average in ("macro", "weighted")]
    if averages or not all(isinstance(own, LabelMetric) for own in asked):
        if absent := named(lambda own: not own.class_rows[0]):
            message = (
                f"No row has {absent}. What is undefined there counts as 0 in macro averages, and their bounds allow "
                f"for any value. To leave a label out, list the others with {option('labels')}."
            )
            yield Finding("label-without-rows", message)
        if few := named(lambda own: 0 < own.baseline.nothing.kish_sizes[0] < FEW - 1e-9):
            yield Finding("few-cases", f"With under {FEW} rows of {few}, go by the intervals, not the values.")
    if any(own.of is precision for own in averages) and (never := named(_is_never_flagged)):
        message = f"Precision is undefined for {never} (never flagged), and counts as 0 in the averages."
        yield Finding("undefined-in-average", message)
    if blind := named(_ranks_by_chance):
        message = f"The scores for {blind} are not shown to rank better than chance. Are the columns in order?"
        yield Finding(NO_BETTER, message)


def _is_never_flagged(model: BinaryModel) -> bool:
    return bool(model.class_rows[0] and model.decided and not model.decided.table.flagged_cases)


def _ranks_by_chance(model: BinaryModel) -> bool:
    return isinstance(model, ScoredModel) and model.class_rows.min() >= FEW and model.interval(roc_auc).low <= 0.5
