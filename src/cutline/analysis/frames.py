"""Every table of a result starts here, so that none waits forever in a forked process."""

from collections.abc import Mapping, Sequence

import polars as pl

from cutline.basics.threads import check_not_forked

Schema = Mapping[str, type] | None


def of_columns(columns: Mapping[str, object] | None, schema: Schema = None) -> pl.DataFrame:
    check_not_forked()
    return pl.DataFrame(columns, schema=schema)


def of_rows(rows: Sequence[object], schema: Schema = None) -> pl.DataFrame:
    check_not_forked()
    return pl.DataFrame(rows, schema=schema, orient="row", infer_schema_length=None)
