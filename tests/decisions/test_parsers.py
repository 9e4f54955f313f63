"""Whatever is typed, a parser gives a result or an InputError."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.command import values
from cutline.decisions.goals import parse_goal

PIECES = "maximize minimise where and recall f1 f0.5 f0 auc cost "
PIECES += ">= <= > = % , . : * - e 0 1 0.9 1e999 inf nan ٣ ² tp fp fn tn \" '"
typed = st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "\0", "9" * 5000]) | st.text(max_size=3), max_size=12)


@settings(max_examples=300)
@given(typed, st.sampled_from(["", " "]))
def test_fuzz(pieces, gap):
    text = gap.join(pieces)
    parsers = (
        lambda: parse_goal(text),
        lambda: parse_goal(f"maximize f1 where recall >= {text}"),
        lambda: cl.Costs(fn=text),
        lambda: values.parse_costs([text]),
        lambda: cl.Confusion(**values.parse_counts(f"tp=1,fp=2,fn=3,tn={text}")[1]),
        lambda: values.parse_thresholds([text], several_models=True),
    )
    for parse in parsers:
        with contextlib.suppress(cl.InputError):
            assert parse() is not None


def test_a_goal_reads_back_as_it_prints():
    goal = parse_goal("MAXIMISE  f2 WHERE fpr<=0.1% AND Precision ≥ .9")
    assert str(goal) == "maximize f2 where fpr <= 0.001 and precision >= 0.9"
    assert parse_goal(str(goal)) == goal


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("maximize sensitivty", "Did you mean 'sensitivity'"),
        ("maximze f1", "Did you mean 'maximize'"),
        ("recall > 0.9", "uses >= or <="),
        ("recall >= 90", "write the % sign"),
        ("recall >= 0,9", "with a point"),
        ("recall >= 0.9 or fpr <= 0.1", "joined with 'and'"),
        ("maximize f1 where", "requirement is text"),
        ("maximize roc_auc", "does not depend on the threshold"),
        ("minimize expected_cost", "needs a cost"),
        ("maximize __import__('os').getcwd()", "no metric"),
        ("recall >= 0.1 and " * 1000, "2,000 characters"),
    ],
)
def test_mistakes_get_a_hint(goal, message):
    with pytest.raises(cl.InputError, match=message):
        cl.evaluate([0, 1], [0, 1]).choose(goal)
