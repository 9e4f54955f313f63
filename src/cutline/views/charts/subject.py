"""The classifiers in a result, each at the threshold that the result is about."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.options import option, spelled
from cutline.basics.wording import percent, printable
from cutline.results.calibration import Calibration
from cutline.results.check import Check
from cutline.results.choice import Choice
from cutline.results.comparison import Comparison
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.multiclass import Multiclass
from cutline.results.plan import Plan
from cutline.results.slices import Slices
from cutline.results.sweep import Sweep
from cutline.views.charts.figures import COLOURS

_EACH_CLASS = ("the class", "the rest")


class Series(NamedTuple):
    # Empty for a classifier that is drawn alone.
    name: str
    colour: str
    sweep: Sweep


class Subject:
    def __init__(self, result: Any, threshold: Any = None) -> None:
        if isinstance(result, Plan):
            raise InputError("A plan has no classifier to show. Use its .table().")
        result = result.subject if isinstance(result, Check) else result
        if threshold is not None:
            result = _moved(result.evaluation if isinstance(result, Choice) else result, threshold)
        self.result = result

    @classmethod
    def of_sweep(cls, sweep: Sweep) -> "Subject":
        made = cls(sweep.model)
        made.series = [Series("", COLOURS[0], sweep)]
        return made

    @cached_property
    def _members(self) -> list[tuple[str, Evaluation | Confusion, float | None]]:
        """Those to draw come first."""
        result = self.result
        if isinstance(result, Multiclass):
            return _classes_of(result)
        if isinstance(result, Comparison | Slices) and isinstance(result._first, Multiclass):
            raise InputError("Models or groups of many classes can share only the chart intervals. Draw each alone.")
        if isinstance(result, Comparison):
            names = list(result) if len(result) <= len(COLOURS) else result.ranking
            return [(name, result[name], (result.choices.get(name) or result[name]).threshold) for name in names]
        if isinstance(result, Slices):
            groups = [(name, result[group], result.threshold) for name, group in result._names.items()]
            if len(groups) > len(COLOURS):
                groups.sort(key=lambda group: -group[1]._baseline.nothing["cases"].sum())
            return groups
        if isinstance(result, Calibration):
            return [("", evaluation_of(result), None)]
        return [("", result.evaluation if isinstance(result, Choice) else result, result.threshold)]

    @cached_property
    def series(self) -> list[Series]:
        return [
            Series(printable(name), colour, Sweep(model, threshold))
            for (name, model, threshold), colour in zip(self._members, COLOURS, strict=False)
        ]

    @property
    def alone(self) -> bool:
        return len(self.series) == 1

    @property
    def kind(self) -> str:
        return "group" if isinstance(self.result, Slices) else "class" if self._of_classes else "model"

    @property
    def _of_classes(self) -> bool:
        return isinstance(self.result, Multiclass)

    @property
    def names(self) -> tuple[str, str]:
        return _EACH_CLASS if self._of_classes else self.result._about.classes.names

    @property
    def plurals(self) -> tuple[str, str]:
        return _EACH_CLASS if self._of_classes else self.result._about.classes.plurals

    @property
    def level(self) -> str:
        return percent(self.series[0].sweep.scenario.confidence_level)

    def fit_for(self, chart: str, *, scores: bool = False, classes: bool = True, marked: bool = False) -> list[Series]:
        """The series that a chart can show. If there is none, the error says what is lacking."""
        source = spelled("cl.evaluate(y_true, y_score)", "--score")
        needs: list[tuple[bool, Callable[[Sweep], bool], str]] = [
            (scores, lambda sweep: sweep.scored, f"scores, and these are only decisions. Use {source}"),
            (classes, lambda sweep: sweep.both_classes, "rows of both classes, but these rows hold only one"),
            (
                marked,
                lambda sweep: sweep.marked is not None,
                f"a threshold. Give {option('threshold')}, or a goal that can be met",
            ),
        ]
        fit = self.series
        for needed, has, lacking in needs:
            if needed and not (fit := [series for series in fit if has(series.sweep)]):
                raise InputError(f"The chart {chart} needs {lacking}.")
        return fit

    def only(self, chart: str) -> "Subject":
        """For a chart with room for one classifier. Groups are pooled."""
        if isinstance(self.result, Comparison):
            how = spelled(f"Use comparison[name].plot.{chart}()", "Use `cutline evaluate` on each")
            raise InputError(f"The chart {chart} shows one model, but this compares {len(self.result)}. {how}.")
        return Subject(self.result._shown.overall) if isinstance(self.result, Slices) else self

    def joined(self, shown: list[Series], tables: list[pl.DataFrame]) -> pl.DataFrame:
        if not isinstance(self.result, Comparison | Slices | Multiclass):
            return tables[0]
        named = [
            table.select(pl.lit(series.name).alias(self.kind), pl.all())
            for series, table in zip(shown, tables, strict=True)
        ]
        return pl.concat(named, how="diagonal_relaxed")

    def notes(self, shown: list[Series], marker: str | None = "Dot:", population: bool = False) -> Iterator[str]:
        """What the marker stands for, which population is meant, and what was left out."""
        thresholds = {s.sweep.thresholds[s.sweep.marked] for s in shown if s.sweep.marked is not None} - {None}
        if marker and thresholds:
            which = f"the threshold {thresholds.pop()}" if len(thresholds) == 1 else f"each {self.kind}'s threshold"
            yield f"{marker} {which}."
        if population and not self._of_classes and (prevalence := shown[0].sweep.scenario.prevalence):
            yield f"For a prevalence of {percent(prevalence)}."
        if self._of_classes:
            yield "Each class against the rest."
        if len(shown) < (every := len(self.result if self._of_classes else self._members)):
            yield f"Shown: {len(shown)} of {every:,} {self.kind}{'es' if self._of_classes else 's'}."


def _moved(result: Any, threshold: Any) -> Any:
    if isinstance(result, Evaluation):
        return result._at_default(threshold)
    if isinstance(result, Comparison) or (isinstance(result, Slices) and result._scored):
        return result._at(threshold)
    raise InputError(f"A threshold needs scores, and this {type(result).__name__} has none to cut. Leave it out.")


def _classes_of(result: Multiclass) -> list[tuple[str, Evaluation | Confusion, float | None]]:
    """The largest, in the labels' order."""
    largest = sorted((-result.matrix.sum(axis=1)).argsort(kind="stable")[: len(COLOURS)].tolist())
    labels = [result.labels[place] for place in largest]
    return [
        (str(label), result[label] if result._scores is None else result.evaluation(label), None) for label in labels
    ]


def evaluation_of(calibration: Calibration) -> Evaluation:
    return Evaluation(calibration._scores.scored, calibration._scores.scenario, calibration._about)
