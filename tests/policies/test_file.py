"""The policy file. The samples in format_1 were written by the first version that had policies: never change them."""

import copy
import json
import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl

SAMPLES = Path(__file__).parent / "format_1"
# Scores, their groups, and the actions that each sample must give for good.
DECISIONS = {
    "threshold": ([0.69, 0.699999988079071, 0.7], None, "pass flag flag"),
    "band": ([300, 301, 650, 651], None, "flag review review pass"),
    "groups": ([0.5] * 4 + [1e300], ["BR", "São Paulo", None, "FR", "XX"], "flag review pass flag pass"),
    "ranges": ([0.5] * 4, [("web", 17.9), ("web", 18), ("web", None), ("shop", 70)], "flag pass flag pass"),
    "classes": ([[0.8, 0.1, 0.1], [0.5, 0.3, 0.2]], None, "pass review"),
}


@pytest.mark.parametrize("name", DECISIONS)
def test_format_1_stays_readable(name, tmp_path):
    scores, by, actions = DECISIONS[name]
    policy = cl.Policy.load(SAMPLES / f"{name}.json")
    assert policy.decide(scores, by=by).tolist() == actions.split()
    written = json.loads(policy.save(tmp_path / "again.json").read_bytes(), parse_constant=pytest.fail)
    assert written == json.loads((SAMPLES / f"{name}.json").read_bytes())
    assert "pass the rest" in " ".join(str(policy).split())
    assert "pass the rest" in policy.report(tmp_path / "policy.html").read_text("utf-8")


def test_a_chosen_policy_keeps_its_evidence_and_no_rows(tmp_path):
    rows = {"y": ["spam", "ham"] * 500, "s": [(place % 2 == 0) + place / 997 for place in range(1000)]}
    costs = cl.Costs(fp=1 / 3, fn=list(range(1000)))
    ev = cl.evaluate("y", "s", data=rows, pos_label="spam", costs=costs, prevalence=0.2, confidence_level=0.9)
    chosen = ev.choose("minimize expected_cost where recall >= 0.999").policy
    loaded = cl.Policy.load(chosen.save(tmp_path / "policy.json"))
    assert (loaded, loaded.evidence, loaded.status) == (chosen, chosen.evidence, "unproven")
    stated = loaded.spec.provenance
    assert (stated.positive_label, stated.prevalence, stated.costs.fp) == ("spam", 0.2, 1 / 3)
    assert stated.requirement == "recall >= 0.999"
    assert (tmp_path / "policy.json").stat().st_size < 2500


@pytest.mark.parametrize("threshold", [math.inf, -math.inf, 2**63 + 1, 5e-324, 0.1 + 0.2])
def test_thresholds_survive_exactly(threshold, tmp_path):
    assert cl.Policy.load(cl.Policy(threshold).save(tmp_path / "policy.json")).threshold == threshold


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_save_it_again(encoding, tmp_path):
    text = (SAMPLES / "groups.json").read_text("utf-8")
    (tmp_path / "policy.json").write_text(text, encoding, newline="\r\n")
    assert cl.Policy.load(tmp_path / "policy.json") == cl.Policy.load(SAMPLES / "groups.json")


HEAD = '{"format": 1, "kind": "binary", "lower_is_positive": false, '


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not valid JSON at line 1"),
        (HEAD + '"threshold": 0.', "not valid JSON"),
        (b"PAR1\xff\xfe\x80", "not JSON in UTF-8"),
        ("[]", "a JSON object"),
        ('{"schema": 1}', "lacks 'format'"),
        ('{"format": 2}', "Upgrade cutline"),
        ('{"format": true}', "must be a number"),
        ('{"format": 1, "kind": "ranking"}', "newer cutline"),
        (HEAD + '"threshold": NaN}', "NaN"),
        (HEAD + '"threshold": "0,5"}', "'threshold' must be a number"),
        (HEAD + '"threshold": true}', "'threshold' must be a number"),
        (HEAD + '"threshold": 0.5, "threshold": 0.6}', "twice"),
        (HEAD + '"threshold": 0.5, "review_form": 0.4}', "Did you mean 'review_from'"),
        (HEAD + '"threshold": 0.5, "review_from": 0.6}', "at most the threshold"),
        (HEAD + '"threshold": 0.5, "score_type": "object"}', "float32"),
        (HEAD + '"groups": [{"group": "a"}]}', r"lacks 'groups\[0\].threshold'"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
        pytest.param(HEAD + f'"threshold": {"9" * 5000}}}', "cannot be used", id="long number"),
    ],
)
def test_a_damaged_file_is_refused(content, message, tmp_path):
    (tmp_path / "policy.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(cl.InputError, match=message):
        cl.Policy.load(tmp_path / "policy.json")


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "policy.json").open("wb") as file:
        file.truncate(2**33)
    with pytest.raises(cl.InputError, match="64 MiB"):
        cl.Policy.load(tmp_path / "policy.json")


def _slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [slot for key in keys for slot in [(value, key), *_slots(value[key])]]


@settings(max_examples=300)
@given(
    st.sampled_from(list(DECISIONS)), st.integers(0, 999), st.sampled_from([None, True, -1, 1e308, "x", [], [[]], {}])
)
def test_any_changed_entry_is_refused_or_usable(tmp_path_factory, name, slot, value):
    document = json.loads((SAMPLES / f"{name}.json").read_bytes())
    slots = _slots(document)
    owner, key = slots[slot % len(slots)]
    owner[key] = copy.deepcopy(value)
    path = tmp_path_factory.getbasetemp() / "changed.json"
    path.write_text(json.dumps(document))
    try:
        policy = cl.Policy.load(path)
        policy.table()
        policy.decide(*DECISIONS[name][:2])
    except cl.InputError as error:
        assert len(str(error)) < 500
