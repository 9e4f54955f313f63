"""What each kind of measure must come to, and the table that sets the results beside that."""

from collections import defaultdict
from statistics import mean

from validity.population import POPULATIONS

# By how a measure's name starts: the least and the most that any setting may give.
LIMITS = {
    "coverage": (0.93, 1),
    "clustered coverage": (0.92, 1),
    "rare-error coverage": (0.90, 1),
    "false met": (0, 0.065),
    "wrong failed": (0, 0.065),
    "rejects": (0, 0.065),
    "optimism left": (-0.5, 0.5),
}
MOST_ON_AVERAGE = 0.98


def _percent(share):
    return f"{share:.1%}"


def misses(results):
    """`results` map a study and a setting to its measures."""
    for (study, setting), measures in results.items():
        for measure, share in measures.items():
            low, high = next((ends for kind, ends in LIMITS.items() if measure.startswith(kind)), (0, 1))
            if not low <= share <= high:
                yield f"{study}, {setting}: {measure} is {_percent(share)}"
        for measure in ("proven by", "recall with") if study == "caution" else ():
            if measures[f"{measure} cutline"] < measures[f"{measure} MAPIE"]:
                yield f"{study}, {setting}: {measure} cutline is below MAPIE's"
    for measure, average in _averages(results).items():
        if average > MOST_ON_AVERAGE:
            yield f"intervals: {measure} is {_percent(average)} on average"


def _averages(results):
    """Of each interval's coverage, over the settings that expect ten or more cases in each cell."""
    shares = defaultdict(list)
    for (study, setting), measures in results.items():
        if study == "intervals" and POPULATIONS[setting].smallest_cell >= 10:
            for measure, share in measures.items():
                shares[measure].append(share)
    return {measure: mean(values) for measure, values in shares.items()}


def _table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _span(values):
    return " to ".join(dict.fromkeys(map(_percent, (min(values), max(values))))) if values else ""


def tables(results):
    """For each study, a row for each measure over its settings."""
    averages = _averages(results)
    for study in dict.fromkeys(study for study, _ in results):
        own = {setting: measures for (name, setting), measures in results.items() if name == study}
        if study == "caution":
            header = ["Setting", *next(iter(own.values()))]
            rows = [[setting, *map(_percent, measures.values())] for setting, measures in own.items()]
        else:
            shares = defaultdict(list)
            for measures in own.values():
                for measure, share in measures.items():
                    shares[measure].append(share)
            beside = {"intervals": "Average, with 10 or more in each cell", "guarantees": "Sample-only rule"}.get(study)
            header = ["Measure", f"Over {len(own)} settings", *[beside] * bool(beside)]
            rows = []
            for measure, values in sorted(shares.items(), key=lambda item: item[0].split()[0]):
                if not measure.startswith("sample-only"):
                    other = [averages[measure]] if study == "intervals" and measure in averages else []
                    rows.append(
                        [measure, _span(values), _span(shares.get(f"sample-only {measure}", other))][: len(header)]
                    )
        yield f"### {study.capitalize()}\n\n{_table(header, rows)}\n"
