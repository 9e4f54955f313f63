"""A broad set of commands on synthetic data. `python -m tests.released.cases` records what they print today."""

import contextlib
import io
import shlex
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from cutline.command.main import main
from examples.make_spam import make_spam

HERE = Path(__file__).parent
SPAM = "spam.csv --truth label --positive spam"
TEAMS = "teams.csv --truth team"
COSTS = "--labels bug,idea,sales --cost-matrix '0,1,2;5,0,1;9,4,0'"
CASES = f"""
evaluate {SPAM} --score new
evaluate {SPAM} --score new --all
evaluate {SPAM} --score new --threshold 0.8 --cost fp=20,fn=1 --prevalence 2%
evaluate {SPAM} --score margin
evaluate {SPAM} --score margin --lower-is-positive --threshold 0
evaluate {SPAM} --score new --weight weight
evaluate {SPAM} --score new --frequency copies --confidence 0.9
evaluate {SPAM} --score new --cluster sender
evaluate {SPAM} --score new --cost fp=5,fn=0.2*amount
evaluate {SPAM} --score gappy --drop-missing
evaluate {SPAM} --score new --prevalence-from spam.csv
evaluate {SPAM} --pred answer --unmatched wrong
evaluate {SPAM} --score new --by channel
evaluate {SPAM} --score margin --by fold
evaluate --counts tp=158,fp=14,fn=22,tn=264
evaluate --counts tp=0,fp=0,fn=3,tn=40 --positive ill --labels ill,well
choose {SPAM} --score new --goal 'maximize recall where specificity >= 0.99'
choose {SPAM} --score new --goal 'maximize recall where precision >= 0.9' --no-guarantee
choose {SPAM} --score new --goal 'maximize recall where specificity >= 0.9999'
choose {SPAM} --score old --goal 'recall >= 0.99 and specificity >= 0.99'
choose {SPAM} --score new --goal 'maximize f1'
choose {SPAM} --score new --goal 'minimize cost' --cost fp=20,fn=1
check {SPAM} --score new --require 'roc_auc >= 0.9'
check {SPAM} --score new --threshold 0.5 --require 'recall >= 0.95 and precision >= 0.5'
check {SPAM} --score new --threshold 0.5 --require 'recall >= 0.5' --by channel
check --counts tp=158,fp=14,fn=22,tn=264 --require 'specificity >= 0.94'
plan 'specificity >= 0.999' --expected 0.9995 --prevalence 12%
plan 'precision >= 0.9 and recall >= 0.8'
compare {SPAM} --score old --score new
compare {SPAM} --score old --score new --score margin
compare {SPAM} --score old --score new --threshold old=0.6,new=0.4 --cost fp=20,fn=1
compare {SPAM} --score old --score new --goal 'maximize recall where specificity >= 0.98'
compare {SPAM} --score old --score new --baseline old --require 'roc_auc >= -0.01'
compare --counts a:tp=500,fp=100,fn=0,tn=400 --counts b:tp=400,fp=0,fn=100,tn=500 --prevalence 10%
evaluate {TEAMS} --pred old
evaluate {TEAMS} --proba 'p_*' --priors bug=70%,idea=20%,sales=10%
evaluate {TEAMS} --proba 'p_*' {COSTS} --decide cheapest
evaluate {TEAMS} --pred old --by language
evaluate --matrix '180,15,5; 12,70,18; 2,10,38' --labels low,medium,high --all
check {TEAMS} --pred new --require 'accuracy >= 0.6 and recall >= 0.5'
compare {TEAMS} --pred old --pred new
compare {TEAMS} --pred old --pred new --baseline old --require 'macro_f1 >= -0.01'
report {SPAM} --score new --cost fp=20,fn=1 --output report.html
report {SPAM} --score old --score new --cost fp=20,fn=1 --output report.html
fit spam.csv --truth label --positive spam --test 'fold < 1' --ignore answer --ignore gappy --ignore margin --output s
explain
explain recall
""".strip().splitlines()


def write_data(folder):
    random, spam = np.random.default_rng(1), make_spam().head(3000)
    rows = len(spam)
    answer = np.where(random.random(rows) < 0.02, "no idea", np.where(spam["new"] >= 0.5, "spam", "ham"))
    spam.with_columns(
        margin=(pl.col("old") * 40 - 20).round(3),
        gappy=pl.when(pl.int_range(rows) % 50 > 0).then("new"),
        answer=answer,
        weight=random.lognormal(0, 0.5, rows).round(3),
        copies=random.integers(1, 4, rows),
        amount=random.lognormal(3, 1, rows).round(2),
        sender=random.integers(0, 200, rows),
        fold=np.arange(rows) % 5,
    ).write_csv(folder / "spam.csv")

    teams, truth = np.array(["bug", "idea", "sales"]), random.choice(3, 900, p=[0.5, 0.3, 0.2])
    old, new = (np.exp(random.normal(size=(900, 3)) + gap * np.eye(3)[truth]) for gap in (1.2, 1.8))
    shares = {f"p_{team}": (new[:, place] / new.sum(axis=1)).round(6) for place, team in enumerate(teams)}
    columns = {"team": teams[truth], "old": teams[old.argmax(axis=1)], "new": teams[new.argmax(axis=1)]}
    pl.DataFrame(columns | shares | {"language": random.choice(["de", "en"], 900)}).write_csv(folder / "teams.csv")


def run(case, *more):
    """The exit code and the output, in the folder of the data."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        return main([*shlex.split(case), *more]), out.getvalue()


def transcript():
    return "".join(f"$ cutline {case}\n{run(case)[1]}\n" for case in CASES)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_data(Path(scratch))
        (HERE / "printed.txt").write_text(transcript(), "utf-8")
