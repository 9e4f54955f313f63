"""Which classifier, at which threshold, for which population, at what cost, and how sure are we?

>>> import cutline as cl
>>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).roc_auc
0.75
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cutline.basics.errors import InputError as InputError
    from cutline.basics.finding import Finding as Finding
    from cutline.decisions.goals import parse_goal as parse_goal
    from cutline.fitting import FittedScores as FittedScores
    from cutline.fitting import fit as fit
    from cutline.inference.estimate import Estimate as Estimate
    from cutline.inputs.costs import Costs as Costs
    from cutline.inputs.sources import Files as Files
    from cutline.results.band import Band as Band
    from cutline.results.base import Result as Result
    from cutline.results.calibration import Calibration as Calibration
    from cutline.results.check import Check as Check
    from cutline.results.choice import Choice as Choice
    from cutline.results.comparison import Comparison as Comparison
    from cutline.results.confusion import Confusion as Confusion
    from cutline.results.draw import Draw as Draw
    from cutline.results.draw import sample as sample
    from cutline.results.entry import assess as assess
    from cutline.results.entry import compare as compare
    from cutline.results.entry import confusion as confusion
    from cutline.results.entry import evaluate as evaluate
    from cutline.results.entry import multiclass as multiclass
    from cutline.results.entry import multilabel as multilabel
    from cutline.results.entry import slices as slices
    from cutline.results.errors import Errors as Errors
    from cutline.results.errors import errors as errors
    from cutline.results.evaluation import Evaluation as Evaluation
    from cutline.results.explanation import explain as explain
    from cutline.results.group_choice import ChoiceByGroup as ChoiceByGroup
    from cutline.results.label_choice import ChoiceByLabel as ChoiceByLabel
    from cutline.results.monitor import Monitor as Monitor
    from cutline.results.monitor import monitor as monitor
    from cutline.results.multiclass import Multiclass as Multiclass
    from cutline.results.multilabel import Multilabel as Multilabel
    from cutline.results.outputs import Outputs as Outputs
    from cutline.results.plan import Plan as Plan
    from cutline.results.plan import plan as plan
    from cutline.results.policy import Policy as Policy
    from cutline.results.review import Review as Review
    from cutline.results.segments import Segments as Segments
    from cutline.results.segments import segments as segments
    from cutline.results.slices import Slices as Slices

__version__ = "0.1.0"

# Loaded on first use, so that the command can answer --help, or catch Ctrl-C, before NumPy and Polars are in.
_HOMES = {
    "InputError": "basics.errors",
    "Finding": "basics.finding",
    "Costs": "inputs.costs",
    "Band": "results.band",
    "Calibration": "results.calibration",
    "Check": "results.check",
    "Choice": "results.choice",
    "ChoiceByGroup": "results.group_choice",
    "Comparison": "results.comparison",
    "Confusion": "results.confusion",
    "Draw": "results.draw",
    "sample": "results.draw",
    "compare": "results.entry",
    "confusion": "results.entry",
    "evaluate": "results.entry",
    "multiclass": "results.entry",
    "slices": "results.entry",
    "Errors": "results.errors",
    "errors": "results.errors",
    "Evaluation": "results.evaluation",
    "Monitor": "results.monitor",
    "monitor": "results.monitor",
    "Multiclass": "results.multiclass",
    "multilabel": "results.entry",
    "Multilabel": "results.multilabel",
    "ChoiceByLabel": "results.label_choice",
    "Plan": "results.plan",
    "plan": "results.plan",
    "Policy": "results.policy",
    "Review": "results.review",
    "Segments": "results.segments",
    "segments": "results.segments",
    "Slices": "results.slices",
    "Estimate": "inference.estimate",
    "FittedScores": "fitting",
    "fit": "fitting",
    "Files": "inputs.sources",
    "Outputs": "results.outputs",
    "Result": "results.base",
    "assess": "results.entry",
    "explain": "results.explanation",
    "parse_goal": "decisions.goals",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'cutline' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"cutline.{_HOMES[name]}"), name)
        return globals()[name]
