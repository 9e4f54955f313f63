"""Peak memory, and how time and memory grow with the rows. Each figure comes from a fresh process (Linux only)."""

import multiprocessing
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cutline as cl
from benchmarks.data import scored
from benchmarks.timing import Row, seconds


def _report(evaluation):
    with TemporaryDirectory() as folder:
        evaluation.report(Path(folder) / "report.html")


CALLS = {
    "AUC": lambda y, s, k: cl.evaluate(y, s).roc_auc,
    "everything": lambda y, s, k: cl.evaluate(y, s).to_dict(),
    "weights": lambda y, s, k: cl.evaluate(y, s, sample_weight=s).to_dict(),
    "frequencies": lambda y, s, k: cl.evaluate(y, s, frequency=k).to_dict(),
    "clusters": lambda y, s, k: cl.evaluate(y, s, cluster=k).interval("roc_auc"),
    "confusion": lambda y, s, k: cl.confusion(y, s > 0.3).to_dict(),
    "curve": lambda y, s, k: cl.evaluate(y, s).curve("precision", "recall"),
    "cost curve": lambda y, s, k: cl.evaluate(y, s).cost_curve(),
    "net benefit": lambda y, s, k: cl.evaluate(y, s).net_benefit(),
    "calibration": lambda y, s, k: cl.evaluate(y, s).calibration().to_dict(),
    "prevalence": lambda y, s, k: cl.evaluate(y, s).estimate_prevalence(s[::-1]),
    "check": lambda y, s, k: cl.evaluate(y, s).check("auc >= 0.8 and recall >= 0.5", threshold=0.3).status,
    "choose": lambda y, s, k: str(cl.evaluate(y, s).choose("maximize f1 where precision >= 0.5")),
    "costs by row": lambda y, s, k: str(cl.evaluate(y, s, costs=cl.Costs(fp=90, fn=k)).choose("minimize cost")),
    "compare": lambda y, s, k: str(cl.compare(y, {"a": s, "b": s.round(2)})),
    "slices": lambda y, s, k: cl.slices(y, s, by=k % 20).table(),
    "multiclass": lambda y, s, k: cl.multiclass(k % 20, (k + y) % 20).to_dict(),
    "report": lambda y, s, k: _report(cl.evaluate(y, s)),
}


def _resident(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def _measure(name, rows):
    """Seconds, the bytes at peak above those of the inputs, and the bytes of the truth and the scores."""
    CALLS[name](*scored(30_000), np.arange(30_000) % 1000)
    truth, scores = scored(rows)
    codes = np.random.default_rng(0).integers(1000, size=rows)
    Path("/proc/self/clear_refs").write_text("5")
    before = _resident("VmRSS")
    CALLS[name](truth, scores, codes)
    peak = _resident("VmHWM") - before
    return seconds(lambda: CALLS[name](truth, scores, codes) is None, 0.3)[0], peak, truth.nbytes + scores.nbytes


def growth():
    times, memories = {}, {}
    for name in CALLS:
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            small, large = pool.starmap(_measure, [(name, 1_000_000), (name, 10_000_000)], chunksize=1)
        # With the inputs, since a call that needs next to nothing has no meaningful ratio of its own.
        times[name], memories[name] = large[0] / small[0], (large[1] + large[2]) / (small[1] + small[2])
        print(
            f"  {name}: {large[0]:.2f} s, {large[1] / 1e6:.0f} MB; x{times[name]:.1f}, x{memories[name]:.1f}",
            file=sys.stderr,
        )
        if name == "AUC":
            yield Row("Peak memory for the AUC of 10M rows, above the inputs, in inputs", 2, large[1] / large[2], True)
    for what, ratios, target in (("time", times, 15), ("memory", memories, 10)):
        worst = max(ratios, key=ratios.get)
        yield Row(f"From 1M to 10M rows, {what}: worst of {len(CALLS)} calls ({worst})", target, ratios[worst], True)
