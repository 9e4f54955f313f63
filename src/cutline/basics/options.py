"""Options in messages, spelled as the user would type them: in Python, or on the command line."""

import shlex
from contextvars import ContextVar

from cutline.basics.wording import printable

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)

_FLAGS = {
    "pos_label": "positive",
    "sample_weight": "weight",
    "label_map": "map",
    "costs": "cost",
    "confidence_level": "confidence",
    "random_state": "seed",
}


def option(name: str, value: object = None) -> str:
    """Such as `pos_label='fraud'`, or `--positive fraud`."""
    if not on_command_line.get():
        return f"{name}=" if value is None else f"{name}={printable(repr(value))}"
    flag = "--" + _FLAGS.get(name, name.replace("_", "-"))
    return flag if value is None or value is True else f"{flag} {shlex.quote(printable(value))}"


def spelled(python: str, command: str) -> str:
    return command if on_command_line.get() else python


def pattern_hint(column: str) -> str:
    """For a column that is not there, if it is a pattern where one name is taken."""
    labels, classes = spelled("cl.multilabel or multilabel=True", "--multilabel"), spelled("cl.multiclass", "--proba")
    hint = f" A pattern is for many labels, with {labels}; or for the probabilities of many classes, with {classes}."
    return hint * ("*" in column.removesuffix("[*]"))
