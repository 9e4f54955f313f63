"""The metrics that a review band has, and the threshold that each is read at."""

from collections.abc import Iterable

from cutline.basics.errors import InputError
from cutline.basics.wording import listed
from cutline.metrics import threshold as of
from cutline.metrics.record import Metric

# A reviewed row is no false alarm, and no miss.
AT_THRESHOLD = (of.specificity, of.fpr, of.precision, of.fdr, of.flag_rate)
AT_REVIEW_FROM = (of.sensitivity, of.fnr, of.npv, of.false_omission_rate, of.pass_rate)
OF_A_BAND = (of.review_rate, *AT_REVIEW_FROM, *AT_THRESHOLD, of.expected_cost)


def check_band_metrics(metrics: Iterable[Metric]) -> None:
    for metric in metrics:
        if metric not in OF_A_BAND:
            known = listed([own.name for own in OF_A_BAND], len(OF_A_BAND), "or")
            raise InputError(f"A review band has three actions, so it has no {metric.name}. Use {known}.")
