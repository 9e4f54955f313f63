"""What each result says, as blocks that the terminal, notebooks and the report all render."""

from collections.abc import Callable
from typing import Any

from cutline.results.calibration import Calibration
from cutline.results.check import Check
from cutline.results.choice import Choice
from cutline.results.comparison import Comparison
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.multiclass import Multiclass
from cutline.results.plan import Plan
from cutline.results.slices import Slices
from cutline.views.blocks import Page
from cutline.views.pages import binary, comparison, decisions, groups, multiclass

_PAGES: dict[type, Callable[[Any, bool], Page]] = {
    Confusion: binary.confusion_page,
    Evaluation: binary.evaluation_page,
    Multiclass: multiclass.multiclass_page,
    Calibration: binary.calibration_page,
    Check: decisions.check_page,
    Choice: decisions.choice_page,
    Plan: decisions.plan_page,
    Comparison: comparison.comparison_page,
    Slices: groups.slices_page,
}


def page_of(result: Any, everything: bool) -> Page:
    return next(page for kind, page in _PAGES.items() if isinstance(result, kind))(result, everything)
