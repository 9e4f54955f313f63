"""The page of slices."""

from cutline.basics.options import option, spelled
from cutline.basics.wording import counted, listed, printable, quoted
from cutline.results.evaluation import Evaluation
from cutline.results.slices import Slices
from cutline.views.blocks import Page, Table, Text
from cutline.views.pages.common import cell, finding_blocks, interval_title, rule, span
from cutline.views.pages.multiclass import any_rows_line

_MOST_GROUPS = 12


def verdict(slices: Slices) -> str:
    worse = slices._gaps.filter("worse")["group"].unique(maintain_order=True).to_list()
    groups = f"{counted(len(slices), 'group')} by {printable(slices.by)}"
    if not worse:
        return f"Of {groups}, none is worse than the rest beyond chance."
    named = listed([quoted(name) for name in worse], 5)
    return f"Of {groups}, {named} {'is' if len(worse) == 1 else 'are'} worse than the rest beyond chance."


def slices_page(slices: Slices, everything: bool) -> Page:
    overall, context = slices.overall, any_rows_line(slices.overall)
    if isinstance(overall, Evaluation):
        if slices.threshold is None:
            context += f" Only the ranking is judged: give {option('threshold')} for more."
        else:
            assumed = " (threshold assumed)" * (overall._given_threshold is None)
            context = f"Flagged: {rule(overall, slices.threshold)}{assumed}. {context}"
    page: Page = [Text(verdict(slices), "lead"), Text(context)]
    metrics = list(slices._named(() if everything else slices._usual))
    page += [_in_full(slices, metrics)] if everything or len(slices) <= 4 else _side_by_side(slices, metrics)
    spread = slices.spread(*metrics).select("metric", "pooled", "mean", "sd", "min", "max").rows()
    if len(slices) > 2:
        page.append(
            Table(
                ["across groups", "pooled", "mean", "sd", "min", "max"],
                [[name, *map(cell, rest)] for name, *rest in spread],
            )
        )
    return page + finding_blocks(slices.findings, None if everything else 6)


def _side_by_side(slices: Slices, metrics: list[str]) -> Page:
    """A line for each group, the worse ones first if there are too many."""
    table = slices.table(*metrics)
    worse = set(slices._gaps.filter("worse").select("group", "metric").rows())
    rows = table.to_dicts()
    if len(rows) > _MOST_GROUPS:
        rows = sorted(rows, key=lambda row: (not any((row["group"], name) in worse for name in metrics), -row["rows"]))[
            :_MOST_GROUPS
        ]
    cells = [
        [
            row["group"],
            f"{row['rows']:,}",
            *("! " * ((row["group"], name) in worse) + cell(row[name]) for name in metrics),
        ]
        for row in rows
    ]
    part = f"The worse and the largest {len(rows)} of {len(table):,} groups. " * (len(rows) < len(table))
    rest = spelled(".table() and .gaps() have", "--all, --table and --json have")
    return [Table([slices.by, "rows", *metrics], cells), Text(f"{part}{rest} every interval and gap.", "aside")]


def _in_full(slices: Slices, metrics: list[str]) -> Table:
    rows: list[list[str]] = []
    for metric in metrics:
        watched = metric in slices._watched
        gaps = (slices._gaps.filter(metric=metric) if watched else slices.gaps(metric)).select("gap", "worse").rows()
        table = slices.table(metric).drop("positives", strict=False)
        for (group, count, value, low, high), (gap, worse) in zip(table.rows(), gaps, strict=True):
            title = metric if len(rows) % len(slices) == 0 else ""
            rows.append(
                [title, group, f"{count:,}", "! " * (worse and watched) + cell(value), span(low, high), cell(gap)]
            )
    level = interval_title(slices._first._setting.confidence_level)
    return Table(["", slices.by, "rows", "value", level, "vs rest"], rows, "<<")
