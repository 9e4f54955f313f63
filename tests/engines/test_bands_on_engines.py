import cutline as cl
from tests.engines.synthetic import assert_same, table


def test_the_chosen_band_is_that_in_memory(engine):
    options = {"pos_label": "spam", "costs": cl.Costs(fp=2, fn="3*amount", review=0.4)}
    found, expected = (cl.evaluate("label", "score", data=data, **options) for data in engine.both(table()))
    assert not found.analysis.scored.ranking.fits_in_memory
    for goal in ("minimize cost where review_rate <= 10%", "minimize review_rate where fnr <= 5% and precision >= 0.7"):
        assert_same(*(ev.choose(goal, review=True).to_dict() for ev in (found, expected)))
