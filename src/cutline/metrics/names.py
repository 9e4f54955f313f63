"""From a name as typed, such as `recall`, `f2` or `name@parameter=10%`, to its metric."""

import re
from dataclasses import replace
from functools import cache, lru_cache

from cutline.basics.errors import InputError
from cutline.basics.options import spelled
from cutline.basics.typed import share
from cutline.basics.wording import nearest, quoted
from cutline.metrics import disparity, operating
from cutline.metrics.record import METRICS, Metric
from cutline.metrics.threshold import f_beta, review_rate

_F_BETA = re.compile(r"f([0-9]{1,6}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})")
_BY_NAME = {name: known for known in METRICS.values() for name in (known.name, *known.aliases)}


def find(name: str) -> Metric | None:
    """None unless the name is complete, with any parameter that its metric needs."""
    try:
        return _parsed(name)
    except InputError:
        return None


def lookup(name: object) -> Metric:
    if isinstance(name, str) and (known := _parsed(name)):
        return known
    if disparity.NAME.fullmatch(str(name)):
        groups = spelled("cl.slices(..., by=...).check(...)", "`cutline check --by COL`")
        raise InputError(f"{quoted(name)} compares groups of one model, so it is for a requirement in {groups}.")
    hint = nearest(str(name), _BY_NAME) or " `cutline explain` lists them all."
    raise InputError(f"There is no metric {quoted(name)}.{hint}")


def restored(name: str) -> Metric:
    """From a pickle, which may also hold a record that still lacks its parameter."""
    return METRICS.get(name) or lookup(name)


def _plain(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def _simple(name: str) -> Metric | None:
    beta = _F_BETA.fullmatch(_plain(name))
    return f_beta(float(beta[1])) if beta and float(beta[1]) > 0 else _BY_NAME.get(_plain(name))


@lru_cache(256)
def _parsed(name: str) -> Metric | None:
    head, at, setting = name.partition("@")
    known = _simple(head)
    if known is None or not (at or known.parameters):
        return known
    typed, _, value = setting.partition("=")
    # A parameter that is a metric goes by that metric's aliases too.
    other = _simple(typed)
    parameter = other.name if other else _plain(typed)
    if known.kind == "threshold" and known is not review_rate:
        if not value.strip() or not (other or parameter == "top"):
            raise InputError(
                f"After @ comes another metric or top, and a number, as in '{known.name}@fpr=1%' or "
                f"'{known.name}@top=100', but this is {quoted(name)}.{'' if other else nearest(parameter, _BY_NAME)}"
            )
        return operating.at_level(known, other, value.strip()) if other else operating.at_top(known, value.strip())
    if not known.parameters:
        raise InputError(f"{known.name} takes no parameter, but this is {quoted(name)}.")
    if parameter not in known.parameters or not value.strip():
        needs = " or ".join(known.parameters)
        raise InputError(f"{known.name} needs a value for {needs}, as in '{known.example}', but is {quoted(name)}.")
    return _with_parameter(known, parameter, share(value, f"The {parameter} of {known.name}"))


@cache
def _with_parameter(known: Metric, parameter: str, value: float) -> Metric:
    name = f"{known.name}@{parameter}={value!r}"
    return replace(known, name=name, aliases=(), parameters=(), **known.formula(parameter, value))
