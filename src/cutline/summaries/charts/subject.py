"""The classifiers that a chart draws, each at the threshold that its result is about."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from cutline.analysis.binary import BinaryModel, ScoredModel
from cutline.analysis.gate import Each
from cutline.analysis.model import Model
from cutline.analysis.multiclass import MulticlassModel
from cutline.analysis.multilabel import MultilabelModel
from cutline.analysis.sweep import Sweep
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.wording import percent, told_apart
from cutline.metrics.probability import brier
from cutline.render.figures import COLOURS

_EACH_CLASS = ("the class", "the rest")


@dataclass(frozen=True, eq=False)
class Series:
    # Empty for a classifier that is drawn alone.
    name: str
    colour: str
    model: BinaryModel
    # Thresholds to have among the stops.
    also: Sequence[float] = ()

    @lazy
    def sweep(self) -> Sweep:
        return Sweep(self.model, self.also)


@dataclass(frozen=True)
class Subject:
    series: Sequence[Series]
    # What each series is, where there may be several, and how many there are in all.
    kind: Each | None = None
    total: int = 1

    @classmethod
    def of_one(cls, model: BinaryModel, also: Sequence[float] = ()) -> Self:
        return cls([Series("", COLOURS[0], model, also)])

    @classmethod
    def of_many(cls, kind: Each, models: Mapping[str, Model], total: int = 0) -> Self:
        """As many of the first as there are colours."""
        series = []
        for name, model, colour in zip(told_apart(models), models.values(), COLOURS, strict=False):
            if not isinstance(model, BinaryModel):
                raise InputError(
                    "Models or groups of many classes or labels can share only the chart intervals. Draw each alone."
                )
            series.append(Series(name, colour, model))
        return cls(series, kind, total or len(models))

    @classmethod
    def of_classes(cls, model: MulticlassModel) -> Self:
        """The largest, in the labels' order."""
        largest = sorted((-model.class_weights).argsort(kind="stable")[: len(COLOURS)].tolist())
        classes = {model.class_names[place]: model.one_class(place) for place in largest}
        return cls.of_many("class", classes, len(model.labels))

    @classmethod
    def of_labels(cls, model: MultilabelModel) -> Self:
        """The commonest, in their order."""
        commonest = sorted((-model.positives).argsort(kind="stable")[: len(COLOURS)].tolist())
        labels = {model.label_names[place]: model.label(place) for place in commonest}
        return cls.of_many("label", labels, len(model.labels))

    @property
    def alone(self) -> bool:
        return len(self.series) == 1

    @property
    def names(self) -> tuple[str, str]:
        return _EACH_CLASS if self.kind == "class" else self.series[0].model.classes.names

    @property
    def plurals(self) -> tuple[str, str]:
        return _EACH_CLASS if self.kind == "class" else self.series[0].model.classes.plurals

    @property
    def level(self) -> str:
        return percent(self.series[0].model.scenario.confidence_level)

    def fit_for(self, chart: str, *, scores: bool = False, classes: bool = True, marked: bool = False) -> list[Series]:
        """The series that a chart can show. If there is none, the error says what is lacking."""
        source = spelled("cl.evaluate(y_true, y_score)", "--score")
        how = f"Give {option('threshold')}, or a goal that can be met"
        if self.kind == "class":
            how = f"Evaluate one class against the rest, and give {option('threshold')}"
        needs: list[tuple[bool, Callable[[BinaryModel], object], str]] = [
            (scores, lambda own: isinstance(own, ScoredModel), f"scores, and these are only decisions. Use {source}"),
            (classes, lambda own: own.class_rows.all(), "rows of both classes, but these rows hold only one"),
            (marked, lambda own: own.decided, f"a threshold. {how}"),
        ]
        fit = list(self.series)
        for needed, has, lacking in needs:
            fit = [series for series in fit if not needed or has(series.model)]
            if not fit:
                raise InputError(f"The chart {chart} needs {lacking}.")
        return fit

    def probabilities(self, chart: str, classes: bool) -> dict[Series, ScoredModel]:
        """The series whose scores can be probabilities."""
        fit = self.fit_for(chart, scores=True, classes=classes)
        scored = {series: series.model for series in fit if isinstance(series.model, ScoredModel)}
        reasons = {series: model.as_probabilities.scores.reason(brier) for series, model in scored.items()}
        if all(reasons.values()):
            raise InputError(f"The chart {chart} needs probabilities, but {reasons[fit[0]]}.")
        return {series: model for series, model in scored.items() if not reasons[series]}

    def joined(self, shown: list[Series], tables: list[pl.DataFrame]) -> pl.DataFrame:
        if self.kind is None:
            return tables[0]
        named = [
            table.select(pl.lit(series.name).alias(self.kind), pl.all())
            for series, table in zip(shown, tables, strict=True)
        ]
        return pl.concat(named, how="diagonal_relaxed")

    def notes(self, shown: list[Series], marker: str | None = "Dot:", population: bool = False) -> Iterator[str]:
        """What the marker stands for, which population is meant, and what was left out."""
        thresholds = {series.model.threshold for series in shown} - {None}
        if marker and thresholds:
            which = f"the threshold {thresholds.pop()}" if len(thresholds) == 1 else f"each {self.kind}'s threshold"
            yield f"{marker} {which}."
        if self.kind == "class":
            yield "Each class against the rest."
        elif population and (prevalence := shown[0].model.scenario.prevalence):
            yield f"For a prevalence of {percent(prevalence)}."
        if len(shown) < self.total:
            yield f"Shown: {len(shown)} of {self.total:,} {'classes' if self.kind == 'class' else f'{self.kind}s'}."
