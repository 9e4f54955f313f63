"""All that a report says, gathered from a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cutline.basics.finding import Finding
from cutline.basics.wording import listed
from cutline.results.check import Check
from cutline.results.comparison import Comparison
from cutline.results.findings import distinct
from cutline.results.multiclass import Multiclass
from cutline.results.slices import Slices
from cutline.views.blocks import Page
from cutline.views.charts.subject import Subject
from cutline.views.pages.common import finding_blocks
from cutline.views.report import classes
from cutline.views.report.explorer import Explorer
from cutline.views.report.focus import Focus, focus_of
from cutline.views.report.methods import common_settings, methods_of, settings_of
from cutline.views.report.sections import Section, calibration_of, sections_of
from cutline.views.report.verdict import Verdict, in_context, verdict_of

_MOST_FINDINGS = 8


@dataclass(frozen=True)
class Content:
    # The title, unless one is given.
    subject: str
    cases: float
    verdict: Verdict
    findings: Page
    explorer: Explorer | None
    sections: Sequence[Section]
    methods: Sequence[str]
    settings: dict[str, str]


def content_of(result: Any) -> Content:
    check, result = result if isinstance(result, Check) else None, Subject(result).result
    first = result._first if isinstance(result, Comparison | Slices) else result
    return _of_classes(result, check) if isinstance(first, Multiclass) else _of_binary(focus_of(result), check)


def _of_binary(focus: Focus, check: Check | None) -> Content:
    context = (check, focus.comparison, focus.slices)
    asked = [*(focus.choice._chooser.goal.metrics if focus.choice is not None and focus.basis == "goal" else ())]
    asked += [verdict.condition.metric for verdict in (() if check is None else check.conditions)]
    explorer = Explorer(focus, asked)
    return Content(
        f"Finding {focus.model._about.classes.plurals[0]}",
        focus.model._baseline.nothing["cases"].sum(),
        in_context(verdict_of(focus), *context),
        finding_blocks(_findings(focus, check), _MOST_FINDINGS),
        explorer,
        [*sections_of(*context), *calibration_of(focus)],
        list(methods_of(focus, explorer)),
        settings_of(focus),
    )


def _of_classes(result: Any, check: Check | None) -> Content:
    models, slices = (result if isinstance(result, kind) else None for kind in (Comparison, Slices))
    context: tuple[Check | None, Any, Any] = (check, models, slices)
    name = None if models is None else result.ranking[0]
    model = result[name] if name is not None else result if slices is None else result.overall
    return Content(
        f"Telling {len(model):,} classes apart",
        model._evidence.cells["cases"].sum(),
        in_context(classes.verdict_of(model, name), *context),
        finding_blocks((result if check is None else check).findings, _MOST_FINDINGS),
        None,
        [*sections_of(*context), *classes.sections_of(model)],
        classes.methods_of(model),
        {"Classes": listed(list(map(str, model)), 12)} | common_settings(model),
    )


def _findings(focus: Focus, check: Check | None) -> list[Finding]:
    cautions = () if check is None else check._cautions
    if focus.comparison is not None:
        return [*cautions, *focus.comparison.findings]
    of_groups = () if focus.slices is None else focus.slices.findings
    own = (focus.choice or focus.model).findings
    return [*(finding for finding in of_groups if finding.code == "worse-group"), *distinct([*cautions, *own])]
