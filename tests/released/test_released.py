"""What programs rely on stays as it was released, and what people read changes only on purpose."""

import json
import lzma

import pytest

from tests.released.cases import CASES, HERE, run, transcript, write_data

# The exit code and the JSON of each case under version 0.1.0. It is never recorded again.
RELEASED = json.loads(lzma.decompress((HERE / "0.1.0.json.xz").read_bytes()))
# These follow the statistical methods and the wording, which may improve. Their keys must stay.
FREE = {"low", "high", "bound", "method", "p_value", "p_adjusted", "needed", "findings", "reason", "expected"}
FREE |= {"about_as_good", "leeway", "prevalence_estimate"}
# Here every model flags everything. The tie went to the first model given, and now goes to the first by name.
TIED = (".json.cost_curve[19].", ".json.cost_curve[20].")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_data(tmp_path)


def changes(released, now, path="", free=False):
    if isinstance(released, dict) and isinstance(now, dict):
        for key, fact in released.items():
            if key not in now:
                yield f"{path}.{key} is gone"
            else:
                yield from changes(fact, now[key], f"{path}.{key}", free or key in FREE)
    elif free:
        return
    elif isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        for place, pair in enumerate(zip(released, now, strict=True)):
            yield from changes(*pair, f"{path}[{place}]")
    elif now != (pytest.approx(released, rel=1e-6, abs=1e-9) if isinstance(released, float) else released):
        yield f"{path} was {released!r}, and is {now!r}"


@pytest.mark.parametrize("case", CASES)
def test_exit_codes_keys_and_values_are_as_released(folder, case):
    code, out = run(case, "--json")
    found = changes(RELEASED[case], {"code": code, "json": json.loads(out)})
    assert [change for change in found if not (case.endswith("margin") and change.startswith(TIED))] == []


def test_the_printed_pages_are_as_recorded(folder):
    assert transcript() == (HERE / "printed.txt").read_text("utf-8")
