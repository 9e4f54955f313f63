"""A language model's answers: decorated, renamed, or refused."""

import polars as pl
import pytest
from scipy.stats import binomtest

import cutline as cl

# Of 200 spam, 30 are refused and 10 missed. Of 200 ham, 10 are refused and 20 flagged.
TRUTH = ["spam"] * 200 + ["ham"] * 200
ANSWERS = ["spam"] * 160 + ["ham"] * 10 + ["I cannot say"] * 30 + ["ham"] * 170 + ["spam"] * 20 + [None] * 10
ABSTAIN = {"pos_label": "spam", "unmatched": "abstain"}


def message(result, code):
    return next(finding.message for finding in result.findings if finding.code == code)


def test_decorated_answers():
    answers = ["Spam.", "**spam**", '"spam"', "`SPAM`", "**“Spam.”**", "spam", "Ham!"]
    result = cl.confusion(["spam"] * 6 + ["ham"], answers, pos_label="spam")
    assert (result.tp, result.tn) == (6, 1) and "6 predictions" in message(result, "decorated-answers")


@pytest.mark.parametrize(
    "answer", ["not spam", "spam?", "~~spam~~", "spam or ham", "!spam", "-spam", "spam*", "spam..."]
)
def test_what_may_mean_more_is_no_class(answer):
    with pytest.raises(cl.InputError, match="outside the classes"):
        cl.confusion(["spam", "ham"], [answer, "ham"], pos_label="spam")


def test_a_class_may_itself_have_punctuation():
    assert cl.multiclass(["a", "a.", "b"], ["a", "a.", "[b]"]).accuracy == 1


def test_renaming():
    answers, given = ["Verdict: spam.", "Verdict: ham", "no", None], {"pos_label": "spam", "unmatched": "wrong"}
    result = cl.confusion(["spam", "ham"] * 2, answers, label_map=lambda text: text.partition(":")[2] or None, **given)
    assert (result.tp, result.fp, result.fn, result.tn) == (1, 1, 1, 1)
    assert cl.confusion([1, 0], ["**Yes**", "No."], label_map={"yes": 1, "no": 0}).accuracy == 1


def test_refusals_among_the_mistakes():
    result = cl.confusion(TRUTH, ANSWERS, pos_label="spam", unmatched="wrong")
    assert (result.fp, result.fn) == (30, 40)
    assert "10 of the false alarms and 30 of the misses" in message(result, "unmatched-predictions")


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_abstentions_have_their_own_column(engine, tmp_path):
    pl.DataFrame({"y": TRUTH, "a": ANSWERS}).write_csv(path := tmp_path / "rows.csv")
    result = cl.confusion("y", "a", data=cl.Files(path, engine), **ABSTAIN)
    assert (result.tp, result.fp, result.fn, result.tn, result.dropped) == (160, 20, 10, 170, 0)
    assert result.to_dict()["abstained"] == {"positives": 30, "negatives": 10}
    assert result.flip().to_dict()["abstained"] == {"positives": 10, "negatives": 30}
    rate, exact = result.interval("review_rate"), binomtest(40, 400).proportion_ci()
    assert (rate.value, rate.low, rate.high) == pytest.approx((0.1, *exact))
    assert "actual spam 160 10 30" in " ".join(result.to_text().split())
    assert result.report(tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("requirement", "status", "recall"),
    [
        ("recall >= 0.88", "failed", 160 / 200),
        ("recall >= 0.7", "met", 160 / 200),
        ("recall >= 0.88 and review_rate <= 0.15", "met", 160 / 170),
        ("recall >= 0.88 and review_rate <= 0.05", "failed", 160 / 170),
        ("recall >= 0.88 and review_rate >= 0.01", "failed", 160 / 200),
    ],
)
def test_a_gate_counts_them_as_mistakes_unless_it_bounds_them(requirement, status, recall):
    many = cl.multiclass(TRUTH, ANSWERS, unmatched="abstain")
    for result in (cl.confusion(TRUTH, ANSWERS, **ABSTAIN), many["spam"]):
        gate = result.check(requirement)
        assert (gate.status, gate.conditions[0].value) == (status, pytest.approx(recall))


def test_many_classes():
    result = cl.multiclass(TRUTH, ANSWERS, unmatched="abstain")
    assert (result.accuracy, result.review_rate) == pytest.approx((330 / 360, 0.1))
    assert result.unmatched.tolist() == [10, 30] and result.to_metrics()["review_rate"] == 0.1
    assert "review_rate" in result.to_text()
    assert not result.check("accuracy >= 0.88") and result.check("accuracy >= 0.88 and review_rate <= 0.15")
    assert result.check("review_rate <= 0.05").status == "failed"


def test_a_group_that_is_all_abstentions_cannot_hide():
    groups = ["hard" if answer == "I cannot say" else "easy" for answer in ANSWERS]
    result = cl.slices(TRUTH, ANSWERS, by=groups, **ABSTAIN)
    assert result["easy"].review_rate == pytest.approx(10 / 370) and "review_rate" in result.to_text()
    assert result.check("review_rate <= 0.2 and accuracy >= 0.5").status == "failed"


def test_against_a_baseline():
    old = [answer if answer in ("spam", "ham") else truth for answer, truth in zip(ANSWERS, TRUTH, strict=True)]
    result = cl.compare(TRUTH, {"old": old, "new": ANSWERS}, **ABSTAIN)
    assert result.difference("review_rate", "new", "old").value == pytest.approx(0.1)
    assert result.check("accuracy >= -0.03", baseline="old").status == "failed"
    assert result.check("accuracy >= -0.03 and review_rate <= 0.2", baseline="old").status == "met"
    assert "review_rate" in result.to_text()


def test_unlabelled_rows_count_in_the_review_rate():
    truth = [
        None if answer == "I cannot say" and row % 3 else own
        for row, (own, answer) in enumerate(zip(TRUTH, ANSWERS, strict=True))
    ]
    assert cl.confusion(truth, ANSWERS, partly_labelled=True, **ABSTAIN).review_rate == pytest.approx(0.1)


def test_what_abstentions_cannot_go_with():
    with pytest.raises(cl.InputError, match="cannot go with abstentions"):
        cl.confusion(TRUTH, ANSWERS, prevalence=0.1, **ABSTAIN)
    with pytest.raises(cl.InputError, match="No row was answered"):
        cl.confusion(["spam", "ham"], ["?", "?"], **ABSTAIN)
    with pytest.raises(cl.InputError, match="is for predicted labels"):
        cl.evaluate([0, 1], [0.2, 0.4], unmatched="abstain")
