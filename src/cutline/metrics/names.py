"""From a name as typed to its metric."""

import re

from cutline.basics.errors import InputError
from cutline.basics.wording import nearest, quoted
from cutline.metrics.record import METRICS, Metric
from cutline.metrics.threshold import f_beta

_F_BETA = re.compile(r"f([0-9]{1,6}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})")
_BY_NAME = {name: known for known in METRICS.values() for name in (known.name, *known.aliases)}


def find(name: str) -> Metric | None:
    if name in _BY_NAME:
        return _BY_NAME[name]
    plain = name.strip().lower().replace("-", "_").replace(" ", "_")
    if (beta := _F_BETA.fullmatch(plain)) and float(beta[1]) > 0:
        return f_beta(float(beta[1]))
    return _BY_NAME.get(plain)


def lookup(name: object) -> Metric:
    if isinstance(name, str) and (known := find(name)):
        return known
    hint = nearest(str(name), _BY_NAME) or " `cutline explain` lists them all."
    raise InputError(f"There is no metric {quoted(name)}.{hint}")
