"""Results as a notebook shows them."""

from xml.etree import ElementTree

import pytest

import cutline as cl

TRUTH, SCORES = [1, 0, 1, 0, 1, 0], [0.9, 0.6, 0.4, 0.2, 0.8, 0.1]
RESULTS = {
    "evaluation": (lambda: cl.evaluate(TRUTH, SCORES), "0.889"),
    "confusion": (lambda: cl.Confusion(tp=158, fp=14, fn=22, tn=264), "0.893 to 0.944"),
    "choice": (lambda: cl.evaluate(TRUTH, SCORES).choose("maximize f1"), "0.857"),
    "check": (lambda: cl.Confusion(tp=8, fp=1, fn=2, tn=9).check("recall >= 0.7"), "recall >= 0.7"),
    "calibration": (lambda: cl.evaluate(TRUTH, SCORES).calibration(), "0.137"),
    "plan": (lambda: cl.plan("specificity >= 0.999"), "2,995"),
    "comparison": (lambda: cl.compare(TRUTH, {"a": SCORES, "b": SCORES[::-1]}), "a minus b"),
    "slices": (lambda: cl.slices(TRUTH, SCORES, by=list("xxxyyy")), "y"),
    "multiclass": (lambda: cl.Multiclass([[8, 2, 0], [1, 6, 3], [0, 0, 5]]), "0.760"),
}


def parsed(result):
    return ElementTree.fromstring(result._repr_html_())


@pytest.mark.parametrize(("make", "cell"), RESULTS.values(), ids=RESULTS)
def test_each_result_is_a_well_formed_table(make, cell):
    html = parsed(make())
    assert cell in [element.text for element in html.iter() if element.tag in ("td", "th")]
    assert all(len({len(row) for row in table.iter("tr")}) == 1 for table in html.iter("table"))


def test_names_are_text(hostile_names):
    html = parsed(cl.slices(TRUTH, SCORES, by=hostile_names * 2))
    assert set(hostile_names) <= {"".join(cell.itertext()) for cell in html.iter("td")}
    assert {element.tag for element in html.iter()} <= {"div", "p", "table", "thead", "tbody", "tr", "th", "td", "bdi"}
    assert {element.text for element in html.iter("bdi")} == {hostile_names[-1]}
