"""Whatever is typed, a parser gives a result or an InputError."""

import contextlib
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.command import values
from cutline.decisions.goals import is_goal, parse_goal, parse_requirement
from cutline.metrics.names import lookup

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
        lambda: cl.Costs(**values.cells([text], "--cost", "fp=1,fn=5")),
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


@pytest.mark.parametrize(
    ("conditions", "aim"),
    [
        (["recall >= 0.9"], "maximize specificity"),
        (["fnr <= 0.1", "npv >= 0.9", "false_omission_rate <= 0.1", "lr_negative <= 0.2"], "maximize specificity"),
        (["flag_rate >= 0.1"], "maximize specificity"),
        (["specificity >= 0.9", "fpr <= 0.1", "precision >= 0.5", "flag_rate <= 0.1"], "maximize sensitivity"),
        (["fdr <= 0.1", "lift >= 2", "lr_positive >= 10"], "maximize sensitivity"),
        (["recall >= 0.9", "precision >= 0.5"], "maximize youden_j"),
        (["f1 >= 0.5", "mcc >= 0.5"], "maximize youden_j"),
        (["f2 >= 0.5"], "maximize f2"),
        (["cost <= 2"], "minimize expected_cost"),
    ],
)
def test_a_goal_without_an_objective_ranks_by_what_its_conditions_give_up(conditions, aim):
    for order in permutations(conditions):
        requirement = " and ".join(order)
        assert str(parse_goal(requirement).for_ranking()) == f"{aim} where {requirement}"


def test_an_objective_of_its_own_stays():
    goal = parse_goal("minimize fpr where recall >= 0.9")
    assert goal.for_ranking() == goal


@pytest.mark.parametrize("name", ["partial_auc@fpr=0.1", "area@from=0.1,to=20%"])
def test_parameters_belong_to_the_name(name):
    (condition,) = parse_requirement(f"{name}>=0.7", {name: lookup("auc")}.__getitem__)
    assert (condition.name, condition.sign, condition.target) == (name, 1, 0.7)
    assert not is_goal(name)
    assert is_goal(f"{name} >= 0.7")
    assert is_goal(f"Maximize {name}")
