import pytest
from hypothesis import given
from hypothesis import strategies as st

import cutline as cl
from cutline.command.values import parse_matrix, parse_priors
from cutline.inputs.population import as_priors

PETS = """truth,old,new,site,p_cat,p_dog,p_fox,q_cat,q_dog,q_fox
cat,cat,cat,n,.7,.2,.1,.8,.1,.1
dog,cat,dog,n,.5,.4,.1,.1,.8,.1
fox,fox,fox,s,.1,.1,.8,.1,.1,.8
fox,dog,Fox,s,.1,.6,.3,.1,.1,.8
"""


@pytest.fixture
def written(tmp_path):
    def write(text=PETS):
        (tmp_path / "rows.csv").write_text(text)
        return tmp_path / "rows.csv", "--truth", "truth"

    return write


@pytest.mark.parametrize("model", [("--pred", "old"), ("--pred", "old", "--engine", "stream"), ("--proba", "p_*")])
def test_evaluate(cutline, written, model):
    facts = cutline("evaluate", *written(), *model, "--json").json
    assert facts["labels"] == ["cat", "dog", "fox"]
    assert facts["matrix"] == [[1, 0, 0], [1, 0, 0], [0, 1, 1]]
    assert facts["metrics"]["macro_f1"]["value"] == pytest.approx(4 / 9)
    assert facts["classes"]["fox"]["confusion"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 2}


def test_probabilities_are_streamed(cutline, written):
    held, streamed = (
        cutline("evaluate", *written(), "--proba", "p_*", "--engine", own) for own in ("memory", "stream")
    )
    assert (streamed.code, streamed.out) == (0, held.out)


def test_two_named_classes_are_multiclass_but_zero_and_one_are_not(cutline, written):
    assert "matrix" in cutline("evaluate", *written("truth,p\na,a\nb,a\n"), "--pred", "p", "--json").json
    assert "confusion" in cutline("evaluate", *written("truth,p\n1,1\n0,1\n"), "--pred", "p", "--json").json


def test_labels_that_look_missing_are_classes(cutline, written):
    rows = written("truth,p\nNone,None\nNA,None\nmild,mild\nNA,NA\n")
    facts = cutline("evaluate", *rows, "--pred", "p", "--json").json
    assert (len(facts["labels"]), facts["metrics"]["accuracy"]["value"]) == (3, 0.75)


def test_letter_case_in_the_truth_must_be_settled(cutline, written):
    command = ("evaluate", *written("truth,p\na,a\nA,A\nb,b\nc,b\n"), "--pred", "p", "--json")
    assert "differ only in letter case" in cutline(*command).err
    assert cutline(*command, "--labels", "a,A,b,c").json["matrix"][1] == [0, 1, 0, 0]
    assert cutline(*command, "--labels", "a,b,c").json["matrix"][0] == [2, 0, 0]


def test_priors_costs_and_the_cheapest_decisions(cutline, written):
    command = ("evaluate", *written(), "--proba", "p_*", "--cost-matrix", "0,1,1; 5,0,5; 1,1,0", "--json")
    assert cutline(*command).json["metrics"]["expected_cost"]["value"] == 6 / 4
    assert cutline(*command, "--decide", "cheapest").json["matrix"] == [[0, 1, 0], [0, 1, 0], [0, 1, 1]]
    restated = cutline(*command, "--priors", "fox=20%,cat=70%,dog=10%").json
    assert restated["metrics"]["accuracy"]["value"] == pytest.approx(0.8)


@pytest.mark.parametrize(("target", "code"), [(0.7, 0), (0.9, 3), (0.99, 1)])
def test_a_gate_on_a_typed_matrix(cutline, target, code):
    assert cutline("check", "--matrix", "45,2,3;4,45,1;0,5,45", "--require", f"macro_f1 >= {target}").code == code


def test_compare(cutline, written):
    for models in (("--pred", "old", "--pred", "new"), ("--proba", "p_*", "--proba", "q_*")):
        facts = cutline("compare", *written(), *models, "--json").json
        assert (facts["differences"][0]["value"], facts["differences"][0]["p_value"]) == (-0.5, 0.5)
        assert "Cannot tell" in cutline("compare", *written(), *models).prose
    typed = cutline("compare", "--matrix", "a:90,10;10,90", "--matrix", "b:60,40;40,60", "--json").json
    assert (typed["paired"], typed["winner"]) == (False, "a")


def test_groups_and_a_table(cutline, written, tmp_path):
    groups = cutline("evaluate", *written(), "--pred", "old", "--by", "site", "--json").json["groups"]
    assert groups["s"]["matrix"][2] == [0, 1, 1]
    assert "2 groups by site" in cutline("evaluate", *written(), "--proba", "p_*", "--by", "site", "--all").prose
    cutline("evaluate", *written(), "--pred", "old", "--table", tmp_path / "classes.csv")
    assert (tmp_path / "classes.csv").read_text().splitlines()[1].startswith("cat,1,2,0.5,")


@given(st.text('0123456789,;:=%.-e" \nab', max_size=20) | st.text(max_size=8))
def test_any_text_is_read_or_refused(text):
    for read in (lambda: cl.Multiclass(parse_matrix(text, "--matrix")[1]), lambda: as_priors(parse_priors(text), "ab")):
        try:
            assert len(read()) >= 2
        except cl.InputError as error:
            assert str(error)
