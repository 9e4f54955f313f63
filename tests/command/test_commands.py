"""Each command as a user runs it."""

import csv

import polars as pl
import pytest
from pytest import approx
from rich.cells import cell_len

import cutline as cl
from cutline.metrics.record import METRICS
from examples.make_spam import make_spam

SPAM = make_spam().head(4000)
TYPED = ("--counts", "tp=158,fp=14,fn=22,tn=264")


@pytest.fixture(scope="module")
def spam(tmp_path_factory):
    path = tmp_path_factory.mktemp("spam") / "spam.csv"
    SPAM.with_columns(
        margin=pl.col("new") * 10 - 3, said=pl.when(pl.col("new") >= 0.5).then(pl.lit("Spam")).otherwise(pl.lit("ham"))
    ).write_csv(path)
    return path, "--truth", "label", "--positive", "spam"


@pytest.mark.parametrize("options", [(), ("--prevalence", "2%"), ("--cost", "fp=20,fn=1")])
def test_the_default_output_fits_one_screen(cutline, spam, options):
    run = cutline("evaluate", *spam, "--score", "new", *options)
    lines = run.out.splitlines()
    assert (run.code, run.err) == (0, "")
    assert len(lines) <= 24 and max(map(cell_len, lines)) <= 80
    assert "of 1,000 ham" in run.prose and "assumed" in run.prose and "predicted spam" in run.prose


def test_json_is_the_librarys(cutline, spam):
    library = cl.evaluate("label", "new", data=SPAM, pos_label="spam", prevalence=0.02, confidence_level=0.9)
    assert (
        cutline("evaluate", *spam, "--score", "new", "--prevalence", "2%", "--confidence", "90%", "--json").json
        == library.to_dict()
    )


def test_all_shows_every_metric(cutline, spam):
    words = cutline("evaluate", *spam, "--score", "new", "--cost", "fp=1,fn=2", "--all").out.split()
    assert set(METRICS) - set(words) == {name for name, own in METRICS.items() if own.on_request} | {"partial_auc"}


def test_no_threshold_is_assumed_outside_the_unit_range(cutline, spam):
    assert "cutline choose" in cutline("evaluate", *spam, "--score", "margin").prose
    assert cutline("evaluate", *spam, "--score", "margin", "--json").json["confusion"] is None
    by_label = cutline("evaluate", *spam, "--pred", "said", "--json").json["confusion"]
    assert cutline("evaluate", *spam, "--score", "margin", "--threshold", "2", "--json").json["confusion"] == by_label
    assert (
        cutline("evaluate", *spam, "--score", "margin", "--threshold", "-inf", "--json").json["threshold"]
        == "-Infinity"
    )


@pytest.mark.parametrize(("target", "code", "status"), [(0.9, 0, "met"), (0.94, 3, "unproven"), (0.999, 1, "failed")])
def test_check_exits_by_status(cutline, target, code, status):
    arguments = ("check", *TYPED, "--require", f"specificity >= {target}")
    run, facts = cutline(*arguments), cutline(*arguments, "--json").json
    assert (run.code, facts["status"]) == (code, status)
    assert run.out.startswith(status.capitalize())
    assert facts["conditions"][0].keys() >= {"metric", "operator", "target", "value", "bound", "status"}


@pytest.mark.parametrize(
    ("goal", "code"),
    [
        ("maximize recall where fpr <= 2%", 0),
        ("maximize recall where fpr <= 0.001%", 3),
        ("recall >= .99 and tnr >= .99", 1),
    ],
)
def test_choose_and_its_threshold_typed_back(cutline, spam, goal, code):
    run = cutline("choose", *spam, "--score", "new", "--goal", goal)
    facts = cutline("choose", *spam, "--score", "new", "--goal", goal, "--json").json
    assert run.code == code
    if code != 1:
        assert str(facts["threshold"]) in run.prose
        assert facts["expected"].keys() >= {"metric", "value", "low", "high"}
        again = cutline("evaluate", *spam, "--score", "new", "--threshold", facts["threshold"], "--json")
        assert again.json["confusion"] == facts["confusion"]


def test_a_gate_on_the_ranking_shows_no_threshold(cutline, spam):
    facts = cutline("check", *spam, "--score", "new", "--by", "channel", "--require", "auc >= 0.8", "--json").json
    assert {facts["threshold"], *(group["threshold"] for group in facts["groups"].values())} == {None}


def test_a_report_and_its_json_share_their_threshold(cutline, spam, tmp_path):
    arguments = ("report", *spam, "--score", "new", "--cost", "fp=20,fn=1", "--output", tmp_path / "r.html")
    assert f" {cutline(*arguments, '--json').json['threshold']} or more" in cutline(*arguments).prose


def test_plan(cutline):
    facts = cutline("plan", "specificity >= 0.999", "--expected", "0.9995", "--json").json
    assert (facts["minimum"], facts["needed"], facts["of"]) == (2995, 21883, "negatives")
    assert "2,950 rows in all" in cutline("plan", "recall >= 95%", "--prevalence", "2%").prose


def test_compare(cutline, spam):
    models = ("--score", "old", "--score", "new")
    assert "'new' is better than 'old'" in cutline("compare", *spam, *models).prose
    facts = cutline("compare", *spam, *models, "--threshold", "old=0.5,new=0.4", "--json").json
    assert [model["threshold"] for model in facts["models"].values()] == [0.5, 0.4]
    assert facts["differences"][0].keys() >= {"metric", "a", "b", "value", "low", "high", "p_value", "p_adjusted"}
    gates = [
        cutline("compare", *spam, *models, "--baseline", name, "--require", "auc >= -0.001") for name in ("old", "new")
    ]
    assert [gate.code for gate in gates] == [0, 1]


def test_compare_counts(cutline):
    counts = ("--counts", "A:tp=500,fp=100,fn=0,tn=400", "--counts", "B:tp=400,fp=0,fn=100,tn=500")
    assert "'B' is better than 'A'" in cutline("compare", *counts, "--prevalence", "10%").prose


def test_groups(cutline, spam):
    facts = cutline("evaluate", *spam, "--score", "new", "--by", "channel", "--json").json
    assert sum(group["rows"] for group in facts["groups"].values()) == facts["rows"] == 4000
    gate = cutline(
        "check", *spam, "--score", "new", "--by", "channel", "--threshold", "0.5", "--require", "recall >= 0.75"
    )
    assert gate.code == 1 and "'chat'" in gate.prose


def test_prevalence_from_unlabelled_rows(cutline, spam, tmp_path):
    everything = make_spam().tail(16_000)
    production = pl.concat([everything.filter(label="spam").head(500), everything.filter(label="ham").head(9500)])
    production.select("new").write_csv(tmp_path / "live.csv")
    facts = cutline("evaluate", *spam, "--score", "new", "--prevalence-from", tmp_path / "live.csv", "--json").json
    assert facts["prevalence"] == approx(0.05, abs=0.01)
    assert facts["prevalence_estimate"]["low"] < 0.05 < facts["prevalence_estimate"]["high"]


def test_tables_for_a_paper(cutline, tmp_path):
    for name in ("t.csv", "t.md"):
        assert cutline("evaluate", *TYPED, "--table", tmp_path / name).code == 0
    with (tmp_path / "t.csv").open() as file:
        assert float(next(csv.DictReader(file))["low"]) == approx(0.892839870433)
    assert "| accuracy | 422/458 | 0.921 (0.893 to 0.944) |" in (tmp_path / "t.md").read_text()


def test_explain(cutline):
    assert all(name in cutline("explain").out for name in METRICS)
    assert cutline("explain", "macro_f1").code == 0
    told = cutline("explain", "PPV").prose
    assert all(
        part in told for part in ("precision", "Blind to", "Moves with prevalence: yes", "Fits", "Ask your sponsor")
    )


@pytest.mark.parametrize(
    "name",
    [name for name, own in METRICS.items() if own.kind == "threshold" and name not in ("review_rate", "value_recall")],
)
def test_what_explain_says_of_prevalence_is_true(cutline, name):
    at = [cl.Confusion(tp=8 * k, fp=30, fn=2 * k, tn=70, costs=cl.Costs(fp=1, fn=5))[name] for k in (1, 10)]
    assert cutline("explain", name, "--json").json["moves_with_prevalence"] == (at[0] != approx(at[1]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate FILE --truth label --score new", "--positive spam"),
        ("evaluate FILE --truth lable --score new", "'label'"),
        ("evaluate FILE --score new", "--truth"),
        ("evaluate FILE --truth label", "--score"),
        ("evaluate FILE --truth label --scor new", "Did you mean '--score'"),
        ("evaluate FILE --truth label --score old --score new", "cutline compare"),
        ("evaluate FILE --truth label --pred new --positive spam", "use --score"),
        ("check FILE --truth label --score new --positive spam --require recall>=0.5", "--threshold"),
        ("compare FILE --truth label --score old --score new --baseline old", "go together"),
        ("evaluate --counts tp=1,fp=2,fn=3", "lacks tn"),
        ("evaluate --counts tp=1,000,fp=2,fn=3,tn=4", "without commas"),
        ("evaluate --counts tp=1,fp=2,fn=3,tn=4 --cost fn=amount", "need the rows"),
        ("evaluate --counts tp=1,fp=2,fn=3,tn=4 --table out.xls", ".csv or .md"),
        ("evaluate nowhere.csv --truth y --score s", "nowhere.csv"),
        ("explain recal", "Did you mean 'recall'"),
        ("choose FILE --truth label --score new --goal recall>=.5 --goal fpr<=.1", "takes one value"),
        ("report FILE --truth label --score new --goal recall>=.5 --require fpr<=.1 --output r.html", "after 'where'"),
        ("evaluate FILE --truth label --pred new --positive spam --map a=spam,b=ham", "Repeat the option"),
        ("evaluate FILE --truth label --pred channel --positive spam --map chat=spm --unmatched wrong", "'spm'"),
        ("check --counts tp=1,fp=2,fn=3,tn=4 --require recall>=.9 --require tpr<=.1", "Nothing can have both"),
        ("evalute", "Did you mean 'evaluate'"),
    ],
)
def test_bad_usage_exits_with_2_and_says_what_to_do(cutline, spam, arguments, message):
    run = cutline(*(spam[0] if word == "FILE" else word for word in arguments.split()))
    assert (run.code, run.out) == (2, "")
    assert message in run.err


class TestLabelsInFiles:
    @pytest.fixture
    def evaluate(self, cutline, tmp_path):
        def run(labels, *options, scores=("0.9", "0.2", "0.6", "0.7")):
            rows = "".join(f"{label};{score}\n" for label, score in zip(labels, scores, strict=True))
            (tmp_path / "a.csv").write_text(f"étiquette;счёт\n{rows}", encoding="utf-8")
            return cutline(
                "evaluate", tmp_path / "a.csv", "--truth", "étiquette", "--score", "счёт", "--json", *options
            )

        return run

    @pytest.mark.parametrize(
        ("labels", "options"),
        [
            (["TRUE", "FALSE", "true", "False"], ()),
            (["TRUE", "FALSE", "true", "False"], ("--positive", "TRUE")),
            (["1.0", "0.0", "1", "0"], ("--positive", "1")),
            (["1,0", "-1,0", "1,0", "-1,0"], ()),
            (["2", "4", "2.0", "4"], ("--positive", "2")),
            ([" été ", "hiver", "e\u0301te\u0301", "hiver "], ("--positive", "ÉTÉ")),
            (["NA", "None", "NA", "None"], ("--positive", "NA")),
            (["a", "b", "a", "c"], ("--positive", "a", "--one-vs-rest")),
        ],
    )
    def test_spellings(self, evaluate, labels, options):
        assert evaluate(labels, *options).json["confusion"] == {"tp": 2, "fp": 1, "fn": 0, "tn": 1}

    def test_letter_case_is_merged_with_a_finding(self, evaluate):
        facts = evaluate(["Spam", "ham", "spam", "HAM"], "--positive", "spam").json
        assert (facts["positives"], facts["findings"][0]["code"]) == (2, "labels-merged")

    @pytest.mark.parametrize(("labels", "scores"), [("1010", ("1", "NA", "3", "2")), (["1", "NA", "1", "0"], "1532")])
    def test_rs_missing_value(self, evaluate, labels, scores):
        run = evaluate(labels, scores=scores)
        assert run.code == 2 and "1 missing value, the first at line 3" in run.err
        facts = evaluate(labels, "--drop-missing", scores=scores).json
        assert (facts["dropped"], facts["metrics"]["roc_auc"]["value"]) == (1, 0.5)


def test_metric_and_method_pick_what_is_shown(cutline, spam):
    picked = "--metric", "recall@fpr=1%", "--metric", "recall", "--method", "wilson"
    shown = cutline("evaluate", *spam, "--score", "new", *picked).out
    assert "sensitivity@fpr=0.01" in shown
    assert "average_precision" not in shown
    metrics = cutline("evaluate", *spam, "--score", "new", *picked, "--json").json["metrics"]
    assert [metrics[name]["method"] for name in ("sensitivity@fpr=0.01", "sensitivity")] == ["profile", "wilson"]
    ranked = cutline("compare", *spam, "--score", "new", "--score", "old", *picked, "--json").json
    assert ranked["ranked_by"] == "sensitivity@fpr=0.01"
