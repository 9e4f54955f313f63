"""Logits and probabilities, taken for each other; and output in forms that need a word."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax

import cutline as cl

RNG = np.random.default_rng(0)
Y, CLASSES = RNG.integers(0, 2, (300, 2)), RNG.integers(0, 5, 300)
Z, LOGITS = 2 * Y - 1 + RNG.normal(size=Y.shape), RNG.normal(size=(300, 5)) + 2 * np.eye(5)[CLASSES]


def codes(result):
    return {finding.code for finding in result.findings}


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("logits", [True, False])
def test_a_policy_takes_the_two_columns_that_it_was_chosen_on(positive, logits, tmp_path):
    two = np.column_stack([-Z[:, 0], Z[:, 0]]) + Z[:, 1:]
    own, other = (two, softmax(two, axis=1))[:: 1 if logits else -1]
    choice = cl.evaluate(Y[:, 0], own, logits=logits, pos_label=positive).choose("maximize f1")
    policy = cl.Policy.load(choice.policy.save(tmp_path / "p.json"))
    scores = own[:, positive] - logits * own[:, 1 - positive]
    assert ((policy.decide(own) == "flag") == (scores >= choice.threshold)).all()
    with pytest.raises(cl.InputError, match="chosen on two columns"):
        policy.decide(other)


@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize(("own", "other"), [(Z, expit(Z)), (expit(Z), Z)])
def test_a_policy_on_the_other_scale(many, own, other, tmp_path):
    call, part = (cl.multilabel, np.s_[:]) if many else (cl.evaluate, np.s_[:, 0])
    policy = call(Y[part], own[part]).choose("maximize f1").policy
    for scores in (own, other):
        pl.DataFrame(scores, ["p_0", "p_1"]).write_csv(tmp_path / "rows.csv")
        applied = policy.apply(tmp_path / "rows.csv", "p_*" if many else "p_0", output=tmp_path / "out.csv")
        assert bool(codes(applied) & {"scale-differs", "flag-rate-differs"}) == (scores is other)
        assert ("scale-differs" in codes(call(Y[part], scores[part], threshold=policy))) == (scores is other)
    with pytest.warns(UserWarning, match="scale that it was chosen on"):
        policy.decide(other[part])


def test_probabilities_said_to_be_logits():
    with pytest.raises(cl.InputError, match="no logits"):
        cl.multiclass(CLASSES, softmax(LOGITS, axis=1), logits=True)
    with pytest.raises(cl.InputError, match="no logits"):
        cl.evaluate(Y[:, 0], softmax(Z, axis=1), logits=True)
    for scores in (Z, expit(Z)):
        for result in (cl.evaluate(Y[:, 0], scores[:, 0], logits=True), cl.multilabel(Y, scores, logits=True)):
            assert ("logits-look-like-probabilities" in codes(result)) == (scores is not Z)


def test_a_gate_says_how_it_counts_abstentions():
    truth, models = [1, 0] * 50, {"a": [1, 0] * 45 + ["?"] * 10, "b": [1, 0] * 50}
    one, both = (
        cl.confusion(truth, models["a"], unmatched="abstain"),
        cl.compare(truth, models, unmatched="abstain", predicted=True),
    )
    for gate in (one.check("accuracy >= 0.9"), both.check("accuracy >= 0", baseline="b")):
        assert "counts abstentions as mistakes" in gate.overview.lead
    assert "abstentions" not in one.check("accuracy >= 0.9 and review_rate <= 0.5").overview.lead


def test_tokens_are_to_be_flattened():
    with pytest.raises(cl.InputError, match=r"flatten both.*reshape\(-1, 5\)"):
        cl.multiclass(CLASSES.reshape(15, 20), LOGITS.reshape(15, 20, 5), logits=True)


def test_iterators_of_batches():
    def batches(array):
        return iter(np.array_split(array, 7))

    for call, truth, scores in [
        (cl.evaluate, Y[:, 0], Z[:, 0]),
        (cl.multilabel, Y, Z),
        (cl.multiclass, CLASSES, LOGITS),
    ]:
        streamed = call(batches(truth), batches(scores), logits=True, sample_weight=batches(CLASSES + 1))
        assert streamed.table().equals(call(truth, scores, logits=True, sample_weight=CLASSES + 1).table())
    for policy, scores in [(cl.Policy(0), Z[:, 0]), (cl.Policy.for_classes(0.5, range(5), logits=True), LOGITS)]:
        assert (policy.decide(batches(scores)) == policy.decide(scores)).all()


def test_patterns():
    data = pl.DataFrame(np.hstack([Y, Z, -Z]), [f"{model}_{own}" for model in ("y", "new", "old") for own in "ab"])
    assert cl.compare("y_*", ["old_*", "new_*"], data=data, multilabel=True).ranking == ["new", "old"]
    with pytest.raises(cl.InputError, match="A pattern is for many labels"):
        cl.evaluate("y_*", "new_a", data=data)


def test_labels_name_the_places():
    result = cl.multiclass(CLASSES, LOGITS, logits=True, labels=list("edcba"))
    assert result["e"].recall == (LOGITS.argmax(axis=1) == 0)[CLASSES == 0].mean()
    with pytest.raises(cl.InputError, match="pass their names"):
        cl.multiclass(CLASSES + 1, LOGITS, logits=True, labels=list("edcba"))


def test_errors_point_the_way(cutline, tmp_path):
    (tmp_path / "t.csv").write_text("y_a,y_b,p\n1,0,0.5\n")
    assert "--multilabel" in cutline("evaluate", tmp_path / "t.csv", "--truth", "y_*", "--score", "p").err
    with pytest.raises(cl.InputError, match="as abstentions"):
        cl.confusion([0, 1], [0, None])
    with pytest.raises(cl.InputError, match="KeyError on the answer 'eh'"):
        cl.confusion([0, 1], ["no", "eh"], label_map={"no": 0}.__getitem__)
    with pytest.raises(AttributeError, match=r"result\[0\]\.calibration"):
        cl.multilabel(Y, Z).calibration()
