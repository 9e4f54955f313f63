"""Rows pooled by class, block of scores and cluster or stratum, so that many design effects cost one pass."""

import math
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, sums_by
from cutline.counts.table import cluster_codes, strata_of_clusters
from cutline.inputs.rows import Rows

# Unions of independent clusters are independent too, and this many measure a variance well enough.
_MOST_CLUSTERS = 256


class BlockSums(NamedTuple):
    # The cases, weights and squares, by class, block and unit.
    sums: Array
    clustered: bool
    # Each unit's.
    strata: Array
    # How many clusters a unit stands for.
    folded: float


def block_sums(rows: Rows | None, model: str, edges: Array) -> BlockSums | None:
    """Each of the ascending `edges` starts a block, after a first one. None for independent rows."""
    if rows is None or (units := rows.stratum if rows.cluster is None else rows.cluster) is None:
        return None
    unit, count = cluster_codes(units)
    strata, folded = np.arange(count), 1.0
    if rows.cluster is not None:
        kept = min(count, _MOST_CLUSTERS)
        unit, count, folded = unit % kept, kept, count / kept
        strata = strata_of_clusters(unit, count, rows.stratum)
    shape = (2, len(edges) + 1, count)
    code = (~rows.positive * shape[1] + edges.searchsorted(rows.scores[model], "right")) * count + unit
    cases = sums_by(code, math.prod(shape), rows.sums.get("cases"))
    others = [sums_by(code, len(cases), rows.sums[name]) for name in ("weight", "square") if name in rows.sums]
    return BlockSums(
        np.reshape([cases, *(others or [cases] * 2)], (3, *shape)), rows.cluster is not None, strata, folded
    )
