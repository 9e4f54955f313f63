"""A metric of scores is one definition, with its parameters, chance value and interval."""

import pickle

import pytest
from pytest import approx

import cutline as cl
from cutline.metrics import names
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import METRICS, metric, of_kind
from tests.reference import synthetic


@pytest.fixture
def discounted(monkeypatch):
    """The AUC times a share, defined here and nowhere else."""
    told = dict.fromkeys(("answers", "blind_to", "fits", "ask"), "")

    @metric(kind="ranking", parameters=("fpr",), example="discounted@fpr=0.1", moves_with_prevalence=False, **told)
    def discounted(parameter, share):
        def influence(part, whole):
            positives, negatives, carried = roc_auc.influence(part, whole._replace(value=whole.value / share))
            return positives * share, negatives * share, carried

        return {
            "formula": lambda ranking, multipliers: share * roc_auc.formula(ranking, multipliers),
            "range": (0.0, share),
            "influence": influence,
            "interval": roc_auc.interval,
        }

    monkeypatch.setitem(names._BY_NAME, "discounted", discounted)
    yield discounted
    del METRICS["discounted"]


def test_every_spelling_gives_one_metric(discounted):
    known = names.lookup("discounted@fpr=0.1")
    assert (known.name, known.parameters) == ("discounted@fpr=0.1", ())
    assert all(names.find(name) is known for name in ("Discounted @ FPR = 10%", "discounted@fpr=1e-1"))
    assert [pickle.loads(pickle.dumps(own)) for own in (known, discounted)] == [known, discounted]
    assert discounted not in of_kind("ranking")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("discounted", "needs a value for fpr, as in 'discounted@fpr=0.1'"),
        ("discounted@recall=0.1", "needs a value for fpr"),
        ("discounted@fpr=10", "write 0.1"),
        ("discounted@fpr=low", "must be a number"),
        ("roc_auc@fpr=0.1", "takes no parameter"),
    ],
)
def test_a_wrong_parameter_is_named(discounted, name, message):
    assert names.find(name) is None
    with pytest.raises(cl.InputError, match=message):
        names.lookup(name)


def test_a_new_metric_has_an_interval_and_a_paired_test(discounted):
    truth, scores = synthetic(300)
    both = cl.compare(truth, {"a": scores, "b": scores.round(1)})
    for estimate in (both["a"].interval, lambda name: both.difference(name, "a", "b")):
        half, whole = estimate("discounted@fpr=0.5"), estimate("roc_auc")
        assert (half.low, half.value, half.high) == approx((whole.low / 2, whole.value / 2, whole.high / 2))


def test_the_chance_value_is_that_of_no_signal():
    # Three in ten are positive on both sides of the threshold.
    matrix, constant = cl.Confusion(tp=6, fp=14, fn=24, tn=56), cl.evaluate([1] * 3 + [0] * 7, [0.3] * 10)
    known = [own for own in of_kind("threshold", "ranking", "probability") if own.chance(0.3) is not None]
    assert len(known) > 14
    for own in known:
        assert (matrix if own.kind == "threshold" else constant).interval(own.name).value == approx(own.chance(0.3))
