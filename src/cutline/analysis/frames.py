"""Every table of a result starts here, so that none waits forever in a forked process."""

from collections.abc import Mapping, Sequence

import polars as pl

from cutline.basics.threads import check_not_forked

Types = Mapping[str, type] | None


def of_columns(columns: Mapping[str, object] | None, schema: Types = None) -> pl.DataFrame:
    check_not_forked()
    return pl.DataFrame(columns, schema=schema)


def of_rows(rows: Sequence[object], schema: Types = None) -> pl.DataFrame:
    check_not_forked()
    return pl.DataFrame(rows, schema=schema, orient="row", infer_schema_length=None)
