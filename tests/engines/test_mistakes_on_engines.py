import numpy as np
import polars as pl

import cutline as cl


def test_the_same_worst_rows(engine):
    random = np.random.default_rng(0)
    rows = pl.DataFrame({"id": range(3000), "y": random.random(3000) < 0.3, "s": random.random(3000).round(3)})
    found = cl.errors("y", "s", data=engine.data(rows), top=30)
    assert (
        found.select("row", "id", "s").rows() == cl.errors("y", "s", data=rows, top=30).select("row", "id", "s").rows()
    )
