"""A policy watched over time."""

from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from cutline.analysis.monitoring.alarms import Alarm
from cutline.analysis.monitoring.brief import Brief, requirement_of
from cutline.analysis.monitoring.watch import Watch, WatchStatus
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.options import option
from cutline.basics.wording import quoted
from cutline.engines.log import read_log
from cutline.inputs.costs import RowCost
from cutline.inputs.groups import RangeGroups
from cutline.inputs.request import Key
from cutline.inputs.times import Calendar
from cutline.policies.spec import PolicySpec
from cutline.results.base import Result
from cutline.results.options import Options, groupings, request_of
from cutline.results.policy import Policy
from cutline.summaries.monitor import MonitorSummary


class Monitor(Result):
    """What `cutline.monitor` returns. It is true only when its `status` is "ok".

    >>> import cutline as cl
    >>> watch = cl.monitor(cl.Policy(0.5), None, [0.2, 0.7] * 2, time=[1, 1, 2, 2], require="recall >= 0.9")
    >>> watch.status, watch.alarms
    ('unproven', [])
    """

    _watch: Watch

    def __init__(self, watch: Watch) -> None:
        self._set(_watch=watch)

    @lazy
    def overview(self) -> MonitorSummary:
        return MonitorSummary(self._watch)

    @property
    def status(self) -> WatchStatus:
        """ "alarm" while one has been shown within the horizon; "unproven" if a condition has no labels of late."""
        return self._watch.status

    @property
    def alarms(self) -> list[Alarm]:
        """In the order in which they were raised. Each has `period`, `since`, `metric`, `group` and `message`."""
        return [raised.alarm for raised in self._watch.raised]

    @property
    def paths(self) -> tuple[Path, ...]:
        return self._watch.metadata.paths

    def table(self, *, by_group: bool = False) -> pl.DataFrame:
        """A row for each period, or for each group in each, with every watched metric and its interval.

        >>> import cutline as cl
        >>> watch = cl.monitor(cl.Policy(0.5), None, [0.2, 0.7, 0.6, 0.9], time=[1, 1, 2, 2])
        >>> watch.table().select("period", "rows", "flag_rate").rows()
        [(1, 2, 0.5), (2, 2, 1.0)]
        """
        watch = self._watch
        if not by_group:
            return watch.table(0)
        if not watch.groups:
            raise InputError(f"A table by group needs a monitor with {option('by')}.")
        tables = (
            watch.table(stream).insert_column(1, pl.lit(name).alias("group"))
            for stream, name in enumerate(watch.groups, 1)
        )
        return pl.concat(tables)


def monitor(
    policy: Policy,
    y_true: object,
    y_score: object,
    *,
    time: object,
    every: str | None = None,
    require: str | None = None,
    horizon: int = 52,
    label_delay: str | timedelta | None = None,
    by: object = None,
    time_zone: str | None = None,
    date_order: str | None = None,
    **options: Unpack[Options],
) -> Monitor:
    """Watch a policy in production, and raise an alarm when one of its conditions is shown to be broken.

    It keeps no state, so run it on the whole log as often as you like. It takes the options of `evaluate`, and by
    default the policy's positive class, costs and confidence level.

    Args:
        y_true: It may be None, or missing in some rows. Without labels the scores and the flag rate are watched.
        time: Dates, times or their text. Without `every`, each distinct value is a period.
        every: "day", "week" (from Monday) or "month".
        require: The conditions, in place of the policy's. It may also set a limit such as "psi <= 0.25".
        horizon: All alarms share one chance of being false over any so many periods.
        label_delay: How long labels take, such as "45d". Later periods' labels are not looked at.
        by: Groups, in each of which the conditions are watched too.
        time_zone: Whose midnight parts the days, for times that have a zone. By default their own, or UTC for text.
        date_order: "dmy", "mdy" or "ymd", where the dates themselves leave it open.

    >>> import cutline as cl
    >>> scores = [0.9] * 95 + [0.1] * 5 + [0.9] * 60 + [0.1] * 40
    >>> days = ["2025-03-03"] * 100 + ["2025-03-04"] * 100
    >>> watch = cl.monitor(cl.Policy(0.5), [1] * 200, scores, time=days, require="recall >= 0.9")
    >>> watch.status, str(watch.alarms[0].period), watch.alarms[0].metric
    ('alarm', '2025-03-04', 'recall')
    """
    if not isinstance(policy, Policy):
        ways = "choice.policy, cl.Policy.load(path) or cl.Policy(0.8)"
        raise InputError(f"monitor takes a policy, as from {ways}, but got {quoted(policy)}.")
    if options.get("prevalence") is not None or options.get("judge") is not None or time is None:
        raise InputError(_refusal(options))
    spec = policy.spec
    roles: dict[str, Any] = {
        "models": {"": y_score},
        "predicted": False,
        "lower_is_positive": spec.lower_is_positive,
        "labelled": y_true is not None,
        "by": {} if by is None else groupings(by, options.get("data") is not None),
        "time": time,
        "calendar": Calendar(every, time_zone, date_order),
    }
    request, scenario = request_of(y_true, _with_defaults(options, spec, require), "binary", **roles)
    brief = Brief.of(spec, request, scenario, require, horizon, label_delay)
    ranges = {
        Key("group", name): RangeGroups(list(column.levels), list(column.edges), request.missing or column.missing)
        for name, column in zip(request.by, spec.by, strict=False)
        if column.edges
    }
    log = read_log(request, ranges)
    with closing(log.batches):
        return Monitor(Watch.of(log, brief))


def _refusal(options: Options) -> str:
    if options.get("prevalence") is not None:
        return (
            f"A monitor takes no {option('prevalence')}, as that would hide precision lost to drift. "
            f"If the log is a sample, give {option('sample_weight')}."
        )
    if options.get("judge") is not None:
        return f"A monitor takes no {option('judge')}. Leave it out: rows without a label still count."
    return f"A monitor needs each row's time or period, as {option('time')}."


def _with_defaults(options: Options, spec: PolicySpec, require: str | None) -> Options:
    """Costs that need a column are taken over only if a condition needs them."""
    given: Any = {name: own for name, own in options.items() if own is not None and name != "partly_labelled"}
    if (made := spec.provenance) is None:
        return given
    defaults: Options = {"confidence_level": made.confidence_level}
    if "pos_label" not in given:
        defaults |= {"pos_label": made.positive_label, "one_vs_rest": made.negative_label is None}
    if made.costs is not None:
        named = all(isinstance(cost.column, str) for cost in made.costs.cells if isinstance(cost, RowCost))
        needed = any(condition.metric.priced for condition in requirement_of(spec, require))
        if not made.costs.vary_by_row or (needed and named and "data" in given):
            defaults["costs"] = made.costs
    return defaults | given
