"""Every table of a result starts here, so that none waits forever in a forked process."""

from collections.abc import Mapping, Sequence

import polars as pl

from cutline.basics.threads import check_not_forked
from cutline.inference.estimate import Estimate

Types = Mapping[str, type] | None


def of_columns(columns: Mapping[str, object] | None, schema: Types = None) -> pl.DataFrame:
    check_not_forked()
    return pl.DataFrame(columns, schema=schema)


def of_rows(rows: Sequence[object], schema: Types = None) -> pl.DataFrame:
    check_not_forked()
    return pl.DataFrame(rows, schema=schema, orient="row", infer_schema_length=None)


def with_ends(name: str, estimates: Sequence[Estimate]) -> dict[str, list[float]]:
    """A column of their values, and one for each end of their intervals."""
    ends = {name: "value", f"{name}_low": "low", f"{name}_high": "high"}
    return {column: [float(getattr(own, end)) for own in estimates] for column, end in ends.items()}
