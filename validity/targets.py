"""What each kind of measure must come to."""

import math
from statistics import median

# By how a measure's name starts: the least and the most that any setting may give.
LIMITS = {
    "coverage": (0.93, 1),
    "clustered coverage": (0.92, 1),
    "false met": (0, 0.065),
    "wrong failed": (0, 0.065),
    "rejects": (0, 0.065),
    "false alarm": (0, 0.05),
    "delay for a rise by half": (0, 3),
    "delay for a rise by a quarter": (0, 10),
    "three deviations": (0, math.inf),
    "finds": (0.9, 1),
    "inflation": (-0.1, 0.1),
    "optimism left": (-0.5, 0.5),
    "data": (0, 3),
    "width against the spread": (0, math.inf),
    "width against the errors": (0, math.inf),
    "power of a plan": (0.75, 0.9),
    "width of precision against the exact binomial": (0, 1.2),
    "proofs against Korn–Graubard": (0.8, math.inf),
    "labels saved on rare sensitivity": (3, math.inf),
    "labels saved on rare precision": (10, math.inf),
    "labels saved by a good judge": (2.5, math.inf),
    "labels saved": (0, math.inf),
    "labels needed at worst": (0, 1.7),
    "distance from the exact method": (0, 1e-9),
}
MEDIAN_DATA = 1.5


def limits_of(measure):
    return next((ends for kind, ends in LIMITS.items() if measure.startswith(kind)), (0, 1))


def data_needed(measures):
    return [ratio for measure, ratio in measures.items() if measure.startswith("data")]


def misses(results):
    """`results` map a study and a setting to its measures."""
    for (study, setting), measures in results.items():
        for measure, share in measures.items():
            low, high = limits_of(measure)
            if not low <= share <= high:
                yield f"{study}, {setting}: {measure} is {share:.4g}"
        for measure in ("proven by", "recall with") if study == "caution" else ():
            if measures[f"{measure} cutline"] < measures[f"{measure} MAPIE"]:
                yield f"{study}, {setting}: {measure} cutline is below MAPIE's"
    for study in dict.fromkeys(study for study, _ in results):
        ratios = [ratio for (own, _), measures in results.items() if own == study for ratio in data_needed(measures)]
        settings = sum(own == study for own, _ in results)
        if settings > 1 and ratios and median(ratios) > MEDIAN_DATA:
            yield f"{study}: the median of the data needed is {median(ratios):.2f}"
