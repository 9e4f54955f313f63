"""How much picking a band on the sample flatters it, found by picking again in bootstrap replicates."""

from functools import cache, partial

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.band import BandTable
from cutline.counts.search import Merit, at_points
from cutline.counts.table import CountTable
from cutline.decisions.band_choosing import BandChooser
from cutline.decisions.band_search import Limit, Pairs, Parts
from cutline.decisions.optimism import corrected, finer_around, optimism_of, redrawn_for, within_intervals
from cutline.inference.band import BandInference


def expected_band(chooser: BandChooser, seen: BandInference) -> BandInference:
    """The counts to expect on new data. They serve for values only, and are never better at the objective."""
    grid = finer_around(chooser.scored.blocks, chooser.picks)
    fixed = [pick.point_in(grid) for pick in chooser.picks]
    replicates = redrawn_for(chooser.goal, chooser.scored, chooser.scenario, grid, fixed)
    picks = np.array([pair or fixed for pair in _picks(chooser, replicates)]).T
    ends = [
        corrected(matrix.table, within_intervals(optimism_of(grid.table, replicates, points, point), matrix))
        for matrix, points, point in zip((seen.upper, seen.lower), picks, fixed, strict=True)
    ]
    expected = BandInference(BandTable(*ends), seen.scenario, seen.closed)
    objective, sign = chooser.goal.objective, chooser.goal.sign
    # An objective that gains from the correction shows noise, not optimism.
    return seen if objective and sign * expected.value(objective) > sign * seen.value(objective) else expected


def _picks(chooser: BandChooser, replicates: CountTable) -> list[tuple[int, int] | None]:
    """In each replicate; None where no band keeps the conditions."""
    in_all = cache(lambda merit: merit(at_points(replicates)))

    def measure(replicate: int, merit: Merit) -> Array:
        return in_all(merit)[replicate]

    parts, limits = Parts(chooser.scenario), [*chooser.candidates, *chooser.sample_limits]
    each = (Pairs(partial(measure, own), parts) for own in range(replicates["cases"].shape[1]))
    return [_pick(pairs, chooser, limits) for pairs in each]


def _pick(pairs: Pairs, chooser: BandChooser, limits: list[Limit]) -> tuple[int, int] | None:
    for aim in chooser.aims[:-1]:
        if (found := pairs.best(aim, limits)) is None:
            return None
        limits = [*limits, Limit(aim, found.value - found.slack)]
    return found.pair if found else None
