import cutline as cl
from tests.engines.synthetic import assert_same, table


def test_the_chosen_band_is_that_in_memory(engine):
    options = {"pos_label": "spam", "costs": cl.Costs(fp=2, fn="3*amount", review=0.4)}
    found, expected = (cl.evaluate("label", "score", data=data, **options) for data in engine.both(table()))
    assert not found.analysis.scored.ranking.fits_in_memory
    goals = ["minimize cost where review_rate <= 10%", "minimize review_rate where fnr <= 5% and precision >= 0.7"]
    for goal in goals[: 1 if engine.spark else None]:
        band, in_memory = (ev.choose(goal, review=True) for ev in (found, expected))
        assert (band.threshold, band.review_from) == (in_memory.threshold, in_memory.review_from)
        if not engine.spark:
            assert_same(band.to_dict(), in_memory.to_dict())
