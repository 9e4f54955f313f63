"""The results as Markdown, and their place in the documentation."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import median

from validity.targets import data_needed, misses

PAGE = Path(__file__).parent.parent / "docs" / "validity.md"
_RESULTS = re.compile(r"(<!-- results -->\n).*(<!-- end of results -->)", re.DOTALL)
_RATIOS = ("width", "labels", "proofs")


def _shown(measure, value):
    if measure.startswith("distance"):
        return f"{value:.0e}" if value else "0"
    if "delay" in measure:
        return f"{value:g} periods"
    return f"{value:.2f}×" if measure.startswith(_RATIOS) else f"{value:.1%}"


def _span(measure, values):
    return " to ".join(dict.fromkeys(_shown(measure, end(values)) for end in (min, max))) if values else ""


def _sharpness(ratios):
    return f"{median(ratios):.2f}×, at most {max(ratios):.2f}×" if ratios else ""


def _table(header, rows):
    """Without its empty columns."""
    columns = [column for column in zip(header, ["---"] * len(header), *rows, strict=True) if any(column[2:])]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def _by_measure(settings):
    values = defaultdict(list)
    for measures in settings.values():
        for measure, value in measures.items():
            values[measure].append(value)
    rows = [
        [
            measure,
            _span(measure, own),
            _sharpness(values.get("data " + measure.partition("coverage ")[2])),
            _span(measure, values.get(f"sample-only {measure}")),
        ]
        for measure, own in sorted(values.items(), key=lambda item: item[0].split()[0])
        if not measure.startswith(("sample-only", "data"))
    ]
    return _table(["Measure", f"Over {len(settings)} settings", "Data needed", "Sample-only rule"], rows)


def _extremes(measures):
    def extreme(pick, *kinds):
        found = [value for measure, value in measures.items() if measure.startswith(kinds)]
        return f"{pick(found):.1%}" if found else ""

    return {
        "Lowest coverage": extreme(min, "coverage", "clustered coverage"),
        "Data needed": _sharpness(data_needed(measures)),
        "Highest error rate": extreme(max, "false met", "wrong failed", "rejects"),
    }


def summary(measures):
    """One setting in a line."""
    extremes = [f"{name.lower()} {shown}" for name, shown in _extremes(measures).items() if shown]
    return "; ".join(extremes or (f"{measure} {_shown(measure, value)}" for measure, value in measures.items()))


def _by_setting(settings):
    rows = [[setting, *_extremes(measures).values()] for setting, measures in settings.items()]
    return _table(["Setting", *_extremes({})], rows)


def _in_full(settings):
    rows = [[setting, *(_shown(*item) for item in measures.items())] for setting, measures in settings.items()]
    return _table(["Setting", *next(iter(settings.values()))], rows)


def _each(settings):
    rows = [[setting, name, _shown(name, own[name])] for setting, own in settings.items() for name in own]
    return _table(["Setting", "Measure", "Result"], rows)


def _beside_ppi(settings):
    judged = {
        setting: {name: value for name, value in own.items() if "accuracy" in name and "false met" not in name}
        for setting, own in settings.items()
        if any("ppi" in name for name in own)
    }
    return _in_full({setting: dict(sorted(own.items())) for setting, own in judged.items()}) if judged else ""


_LAYOUTS = {
    "monitoring": [_each],
    "segments": [_each],
    "few_labels": [_by_measure, _by_setting, _beside_ppi],
    "caution": [_in_full],
    "designs": [_by_setting],
    "held_out": [_by_setting, _by_measure],
    "clusters": [_by_measure, _by_setting],
}


def report(results):
    """`results` map a study and a setting to its measures."""
    missed = [f"- {miss}" for miss in misses(results)]
    parts = ["\n".join(["These targets are missed:", "", *missed]) if missed else "Every target is met."]
    for study in dict.fromkeys(study for study, _ in results):
        settings = {setting: measures for (own, setting), measures in results.items() if own == study}
        parts.append(f"### {study.capitalize().replace('_', ' ')}")
        parts += [layout(settings) for layout in _LAYOUTS.get(study, [_by_measure])]
    return "\n\n".join(parts) + "\n"


def record(text, page=PAGE):
    page.write_text(_RESULTS.sub(lambda found: f"{found[1]}\n{text}\n{found[2]}", page.read_text("utf-8")), "utf-8")
