"""The calibration of many classes."""

from dataclasses import replace

import polars as pl

from cutline.analysis.class_calibration import ClassReliability
from cutline.basics.options import spelled
from cutline.basics.wording import cell, listed, printable, quoted, span
from cutline.render.blocks import Page, Table, Text
from cutline.render.summary import Facts, Section
from cutline.summaries import phrases
from cutline.summaries.calibration import CalibrationSummary

_MOST_CLASSES = 12


class ClassCalibrationSummary(CalibrationSummary):
    reliability: ClassReliability

    @property
    def lead(self) -> str:
        return f"The top label's probability, as the chance of being right: {super().lead}"

    def _classes(self, everything: bool) -> Page:
        table, page = self.reliability.classes, Page()
        if off := table.filter(verdict="miscalibrated")["class"].to_list():
            page.append(Text(f"Against the rest, these classes are not calibrated: {phrases.names_of(off)}."))
        shown = table
        if len(table) > _MOST_CLASSES and not everything:
            shown = table.sort(pl.col("verdict") != "miscalibrated", -pl.col("ece"), maintain_order=True)
            shown = shown.head(_MOST_CLASSES)
        rows = [
            [
                printable(own["class"]),
                cell(own["ece"]),
                span(own["ece_low"], own["ece_high"]),
                cell(own["slope"]),
                cell(own["intercept"]),
                own["verdict"],
            ]
            for own in shown.to_dicts()
        ]
        page.append(Table(["each class", "ece", "interval", "slope", "intercept", "verdict"], rows, "<>>>><"))
        if certain := [
            f"{own['left_out']:,} for {quoted(own['class'])}" for own in shown.to_dicts() if own["left_out"]
        ]:
            note = f"A class's slope and intercept leave out the rows that score exactly 0 or 1: {listed(certain, 12)}."
            page.append(Text(note, "aside"))
        if len(shown) < len(table):
            rest = spelled(".classes has", "--all has")
            page.append(Text(f"These are the worst {len(shown)} of {len(table):,} classes. {rest} them all.", "aside"))
        return page

    def details(self, everything: bool) -> Page:
        return [] if self.reliability.reason else [*super().details(everything), *self._classes(everything)]

    def facts(self) -> Facts:
        return super().facts() | {"classes": self.reliability.classes}

    def section(self) -> Section:
        section = super().section()
        return (
            section if self.reliability.reason else replace(section, details=[*section.details, *self._classes(False)])
        )
