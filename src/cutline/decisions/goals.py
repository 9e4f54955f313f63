"""Goals and requirements. They are parsed, never run as code."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.typed import NUMBER, number
from cutline.basics.wording import nearest, quoted
from cutline.metrics.disparity import Disparity
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.metrics.threshold import sensitivity, specificity, youden_j

Lookup = Callable[[str], Metric]

_VERBS = {"maximize": 1, "maximise": 1, "minimize": -1, "minimise": -1}
# The = of a parameter, as in partial_auc@fpr=0.1, belongs to the name.
_CONDITION = re.compile(r"((?:[@,] ?\w+ ?=(?![<>=])|[^<>=≥≤!])*+)([<>=≥≤!]+)(.*)")
_OPERATORS = {">=": 1, "≥": 1, "<=": -1, "≤": -1}
_EXAMPLE = "'maximize sensitivity where specificity >= 0.99'"


@dataclass(frozen=True)
class Condition:
    metric: Metric
    # +1 for at least, -1 for at most.
    sign: int
    target: float
    # The metric's name as typed.
    name: str

    @property
    def operator(self) -> str:
        return ">=" if self.sign > 0 else "<="

    def __str__(self) -> str:
        return f"{self.name} {self.operator} {self.target:.12g}"


@dataclass(frozen=True)
class Goal:
    conditions: tuple[Condition, ...]
    objective: Metric | None = None
    # +1 to maximize, -1 to minimize.
    sign: int = 1
    name: str = ""

    @property
    def metrics(self) -> list[Metric]:
        return ([self.objective] if self.objective else []) + [condition.metric for condition in self.conditions]

    def for_ranking(self) -> "Goal":
        """With an objective to rank models by. Without one of its own, that is what the conditions give up."""
        if self.objective is not None:
            return self
        pulls = {condition.metric.trend * condition.sign for condition in self.conditions}
        if pulls == {1}:
            objective = specificity
        elif pulls == {-1}:
            objective = sensitivity
        elif pulls == {0} and len(set(self.metrics)) == 1:
            objective = self.metrics[0]
        else:
            objective = youden_j
        return Goal(self.conditions, objective, objective.better, objective.name)

    def __str__(self) -> str:
        requirement = " and ".join(map(str, self.conditions))
        if self.objective is None:
            return requirement
        aim = f"{'maximize' if self.sign > 0 else 'minimize'} {self.name}"
        return f"{aim} where {requirement}" if requirement else aim


def is_goal(text: str) -> bool:
    """Whether it is meant as a goal rather than as a metric's name."""
    words = " ".join(text.lower().split())
    return words.partition(" ")[0] in _VERBS or bool(_CONDITION.match(words))


def parse_goal(text: object) -> Goal:
    """Reads a goal, so that a mistake in it shows before any data is read.

    >>> import cutline as cl
    >>> print(cl.parse_goal("maximise sensitivity where fpr <= 1%"))
    maximize sensitivity where fpr <= 0.01
    """
    return goal_of(text, lookup)


def goal_of(text: object, find: Lookup) -> Goal:
    words = _words(text, "goal")
    verb, _, rest = words.partition(" ")
    if verb not in _VERBS:
        if not _CONDITION.match(words) or " where " in words:
            raise InputError(f"A goal reads like {_EXAMPLE}, but this is {quoted(text)}.{nearest(verb, _VERBS)}")
        return Goal(parse_requirement(words, find))
    name, *requirement = re.split(r"\bwhere\b", rest, maxsplit=1)
    if not name.strip() or _CONDITION.match(name):
        raise InputError(f"After '{verb}' comes one metric, then 'where' and the conditions, as in {_EXAMPLE}.")
    conditions = parse_requirement(requirement[0], find) if requirement else ()
    return Goal(conditions, find(name.strip()), _VERBS[verb], name.strip())


def parse_requirement(text: object, find: Lookup = lookup, differences: bool = False) -> tuple[Condition, ...]:
    """With `differences`, the targets are margins between two models, so they may be negative."""
    words = _words(text, "requirement")
    if words.partition(" ")[0] in _VERBS:
        raise InputError(f"A requirement has conditions only, such as 'recall >= 0.8', but this is {quoted(text)}.")
    conditions = tuple(_condition(piece.strip(), find, differences) for piece in re.split(r"\band\b", words))
    for floor, ceiling in permutations(conditions, 2):
        if floor.metric == ceiling.metric and floor.sign > ceiling.sign and floor.target > ceiling.target:
            raise InputError(f"Nothing can have both {floor} and {ceiling}. Is one of them the wrong way round?")
    return conditions


def _words(text: object, what: str) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"A {what} is text, such as 'specificity >= 0.99', but this one is {quoted(text)}.")
    if len(text) > limits.GOAL_CHARACTERS:
        raise InputError(f"A {what} may have {limits.GOAL_CHARACTERS:,} characters, but this one has {len(text):,}.")
    return " ".join(text.lower().replace("−", "-").split())


def _condition(text: str, find: Lookup, differences: bool) -> Condition:
    found = _CONDITION.fullmatch(text)
    if not found or not found[1].strip():
        raise InputError(f"A condition reads like 'recall >= 80%', but this one is {quoted(text)}.")
    name, operator, typed = (piece.strip() for piece in found.groups())
    if operator not in _OPERATORS:
        raise InputError(f"A condition uses >= or <=, but {quoted(text)} has {quoted(operator)}.")
    if " " in typed and re.match(rf"{NUMBER}\s*%?,? \w", typed[:100]):
        raise InputError(f"Conditions are joined with 'and', but {quoted(text)} goes on after its number.")
    metric, target = find(name), float(number(typed, f"The target of {quoted(name)}"))
    low, high = metric.range
    low, high = (low - high, high - low) if differences else (low, high)
    if not low <= target <= high or math.isinf(target):
        hint = f" For {typed}%, write the % sign." if high <= 2 and 1 < abs(target) <= 100 and "%" not in typed else ""
        if isinstance(metric, Disparity) and metric.is_ratio and target > 1:
            turned = f"to keep the groups within a factor of {target:g}, write {name} >= {1 / target:.3g}"
            hint = f" It is the lowest group's value over the highest's: {turned}.{hint * (target >= 10)}"
        what = f"A difference in {name}" if differences else name
        raise InputError(f"{what} lies between {low:g} and {high:g}, but its target is {quoted(typed)}.{hint}")
    return Condition(metric, _OPERATORS[operator], target, name)
