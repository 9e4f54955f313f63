"""A policy in a serving process: one score, and an array against a bare comparison."""

import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

import cutline as cl
from benchmarks.data import scored
from benchmarks.timing import Row, seconds

_CALLS = 100_000
_IMPORTS = """
import sys
before = set(sys.modules)
import cutline
cutline.Policy.load(sys.argv[1]).decide(0.5)
packages = {name.partition(".")[0] for name in set(sys.modules) - before}
print(len(packages - sys.stdlib_module_names - {"cutline", "numpy"}))
"""


def serving():
    truth, scores = scored(1_000_000)
    chosen = cl.evaluate(truth, scores).choose("maximize recall where specificity >= 0.95").policy
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", _IMPORTS, chosen.save(Path(folder, "policy.json"))]
        others = int(subprocess.run(command, check=True, capture_output=True).stdout)
    yield Row("`Policy.load` and `decide`: packages imported besides NumPy", 0, others, True, "")

    band, by_group = cl.Policy(0.9, review_from=0.4), cl.Policy({"BR": 0.4, "DE": 0.7})
    calls = [(chosen, 0.5, None), (band, 0.5, None), (band, np.float32(0.5), None), (by_group, 0.5, "DE")]
    slowest = max(min(timeit.repeat(lambda: policy.decide(*given), number=_CALLS)) for policy, *given in calls)  # noqa: B023
    yield Row("`decide` for one score: the slowest of four kinds", 5, slowest / _CALLS * 1e6, True, " µs")

    bare = {
        "a threshold": (chosen, lambda own: np.where(own >= chosen.threshold, "flag", "pass")),
        "a band": (band, lambda own: np.where(own >= 0.9, "flag", np.where(own >= 0.4, "review", "pass"))),
    }
    for kind, (policy, compare) in bare.items():
        ratios = [_time_over(policy.decide, compare, scores[:rows]) for rows in (10_000, 1_000_000)]
        yield Row(f"`decide` for {kind}, 10K and 1M scores: time over `np.where`", 2, max(ratios), True)
    groups = np.where(np.arange(len(scores)) % 3, "BR", "DE")
    ratio = _time_over(
        lambda own: by_group.decide(own, by=groups),
        lambda own: np.where(own >= np.select([groups == "BR", groups == "DE"], [0.4, 0.7]), "flag", "pass"),
        scores,
    )
    yield Row("`decide` by group, 1M scores: time over `np.where`", 2, ratio, True)


def _time_over(ours, bare, scores):
    (took, actions), (least, expected) = (seconds(lambda call=call: call(scores), least=3) for call in (ours, bare))
    assert (actions == expected).all()
    return took / least
