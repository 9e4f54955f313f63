"""Each command's options, with their help."""

import argparse
from typing import Any

_STATUSES = "Exits with 0 if met, 1 if failed, 3 if unproven, and 2 on bad input."


def _rows(parser: argparse.ArgumentParser, labels: bool = True) -> None:
    rows = parser.add_argument_group("rows")
    rows.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="CSV, TSV (may be gzipped), Parquet, JSON Lines or xlsx; a glob or a folder; - for standard input",
    )
    rows.add_argument("--truth", metavar="COL", help="the column of true labels")
    rows.add_argument("--score", metavar="COL", action="append", default=[], help="a column of scores")
    if labels:
        rows.add_argument("--pred", metavar="COL", action="append", default=[], help="a column of predicted labels")
        rows.add_argument(
            "--counts",
            metavar="CELLS",
            action="append",
            default=[],
            help="a matrix in place of a file: tp=158,fp=14,fn=22,tn=264",
        )
    rows.add_argument(
        "--positive", metavar="LABEL", help="the class that you are looking for; not needed for 0/1, -1/1 or true/false"
    )
    rows.add_argument("--lower-is-positive", action="store_true", help="flag the scores at or below the threshold")
    rows.add_argument("--one-vs-rest", action="store_true", help="count every other class as negative")
    rows.add_argument("--drop-missing", action="store_true", help="leave out the rows with a missing value")
    rows.add_argument(
        "--missing", metavar="TEXT", action="append", help="a text label that means missing; may be repeated"
    )
    rows.add_argument("--labels", metavar="A,B,C", help="the classes, in order")
    rows.add_argument(
        "--map", metavar="FROM=TO", action="append", default=[], help="rename a predicted label; may be repeated"
    )
    rows.add_argument(
        "--unmatched",
        choices=("error", "wrong"),
        default="error",
        help="what to do with predictions that name no class",
    )
    rows.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")

    rows.add_argument(
        "--engine",
        choices=("auto", "memory", "stream", "spark"),
        default="auto",
        help="where to count; auto streams large files",
    )
    rows.add_argument(
        "--master", metavar="URL", help="the Spark to run on (default: the environment's, or a local one)"
    )

    population = parser.add_argument_group("population and costs")
    population.add_argument(
        "--prevalence", metavar="SHARE", help="the share of positives where the model will run, such as 2%%"
    )
    population.add_argument(
        "--prevalence-from",
        metavar="FILE",
        help="estimate that share from the scores of unlabelled rows; of several models, the one with the best AUC",
    )
    population.add_argument(
        "--cost",
        metavar="CELLS",
        action="append",
        default=[],
        help="the cost of each outcome, as a number or a column: fp=5,fn=amount",
    )
    population.add_argument("--weight", metavar="COL", help="a sampling weight or an importance")
    population.add_argument(
        "--frequency",
        metavar="COL",
        help="how many observed cases a row stands for; for a down-sampled class use --prevalence or --weight, "
        "never this",
    )
    population.add_argument("--cluster", metavar="COL", help="names rows that are not independent, such as a patient's")
    _confidence(population)
    population.add_argument("--seed", metavar="N", type=int, default=0, help="for the bootstraps (default 0)")
    if labels:
        _many_classes(parser)


def _many_classes(parser: argparse.ArgumentParser) -> None:
    many = parser.add_argument_group("many classes (with --proba, --matrix, or --pred and no --positive)")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    many.add_argument("--proba", metavar="'p_*'", help="columns of probabilities; the star is the class", **repeated)
    many.add_argument("--matrix", metavar="ROWS", help="counts in place of a file: '50,2,3;4,40,1;0,5,45'", **repeated)
    many.add_argument("--priors", metavar="SHARES", help="the classes' shares where the model will run: a=70%%,b=30%%")
    many.add_argument("--cost-matrix", metavar="ROWS", help="a row for each true class, in the order of --labels")
    many.add_argument("--decide", choices=("likeliest", "cheapest"), help="which class --proba predicts for a row")


def _confidence(group: Any) -> None:
    group.add_argument(
        "--confidence", metavar="LEVEL", default="0.95", help="of intervals and guarantees (default 0.95)"
    )


def _output(parser: argparse.ArgumentParser, charts: bool = True) -> None:
    output = parser.add_argument_group("output")
    output.add_argument("--all", action="store_true", help="show every metric and detail")
    output.add_argument("--json", action="store_true", help="print everything as JSON")
    output.add_argument("--table", metavar="FILE", help="also write a table, as .csv or .md")
    if charts:
        output.add_argument(
            "--plot",
            metavar="CHART=FILE",
            action="append",
            default=[],
            help="also draw a chart as .svg, .png or .pdf, such as roc=roc.svg; may be repeated. Charts: "
            "confusion, roc, "
            "roc_log, precision_recall, thresholds, cost, scores, prevalence, cost_curve, net_benefit, lift, gain, "
            "calibration, intervals",
        )


def _threshold(parser: argparse.ArgumentParser, note: str = "") -> None:
    parser.add_argument(
        "--threshold", metavar="T", action="append", default=[], help=f"flag the scores from T up{note}"
    )


def _by(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by", metavar="COL", action="append", default=[], help="a column of groups or folds; may be repeated"
    )


def _goal(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument(
        "--goal",
        required=required,
        help="such as 'maximize recall where specificity >= 0.99' or 'minimize expected_cost'; "
        "`cutline explain` lists the metrics",
    )


def _no_guarantee(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-guarantee", action="store_true", help="let this sample's values decide, and prove nothing"
    )


def _evaluate(parser: argparse.ArgumentParser) -> None:
    _threshold(parser, " (0.5 if all scores lie in [0, 1])")
    _by(parser)
    _rows(parser)
    _output(parser)


def _choose(parser: argparse.ArgumentParser) -> None:
    _goal(parser, required=True)
    _no_guarantee(parser)
    _rows(parser, labels=False)
    _output(parser)


def _check(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--require",
        metavar="REQUIREMENT",
        required=True,
        action="append",
        help="such as 'precision >= 0.9 and recall >= 80%%'",
    )
    _no_guarantee(parser)
    _threshold(parser)
    _by(parser)
    _rows(parser)
    _output(parser)


def _compare(parser: argparse.ArgumentParser) -> None:
    _threshold(parser, ": one for all models, or a=T,b=T")
    _goal(parser, required=False)
    parser.add_argument(
        "--lower-is-positive-for",
        metavar="COL",
        action="append",
        default=[],
        help="for this model only; may be repeated",
    )
    parser.add_argument("--baseline", metavar="MODEL", help="the model that --require measures the others against")
    parser.add_argument(
        "--require",
        metavar="REQUIREMENT",
        action="append",
        help="a gate; with several models, on each minus the baseline, such as 'roc_auc >= -0.01'",
    )
    _no_guarantee(parser)
    _rows(parser)
    _output(parser)


def _report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE.html", required=True, help="the page to write")
    parser.add_argument("--title", metavar="TEXT", help="its heading")
    _by(parser)
    _compare(parser)


def _plan(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("requirement", metavar="REQUIREMENT", help="such as 'specificity >= 0.999'")
    parser.add_argument(
        "--expected", metavar="X", action="append", help="the value that you believe to be true; one for each condition"
    )
    parser.add_argument("--power", default="0.8", help="the chance of proof to plan for (default 0.8)")
    parser.add_argument("--prevalence", metavar="SHARE", help="the share of positives, to get the rows in all")
    _confidence(parser)
    _output(parser, charts=False)


def _fit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a table of features, in any format that evaluate reads")
    add("--truth", metavar="COL", required=True, help="the column of true labels")
    add("--positive", metavar="LABEL", help="the class that you are looking for; not needed for 0/1 or true/false")
    add("--output", metavar="FILE", required=True, help="the scores to write, as .csv, .tsv or .parquet")
    add("--test", metavar="CONDITION", help="the rows to hold out and score, such as 'rgroup < 10'")
    add("--folds", metavar="K", type=int, help="score every row by a model of the other folds (default 10)")
    add("--cluster", metavar="COL", help="names rows that must share a fold, such as a patient's")
    add("--ignore", metavar="COL", action="append", default=[], help="not a feature, but copied; may be repeated")
    add("--categorical", metavar="COL", action="append", default=[], help="numbers that are codes; may be repeated")
    add("--penalty", metavar="X", help="the strength of a ridge penalty on standardised features (default: none)")
    add("--one-vs-rest", action="store_true", help="count every other class as negative")
    add("--drop-missing", action="store_true", help="leave out the rows with a missing label or cluster")
    add("--missing", metavar="TEXT", action="append", help="a text label that means missing; may be repeated")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--seed", metavar="N", type=int, default=0, help="for the folds (default 0)")
    add("--json", action="store_true", help="print the summary as JSON")


def _explain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("metric", nargs="?", metavar="METRIC", help="such as recall; without one, all are listed")
    parser.add_argument("--json", action="store_true", help="print it as JSON")


COMMANDS = {
    "evaluate": (
        "Judge one classifier, with intervals and a baseline.",
        "FILE... --truth COL (--score COL | --pred COL | --proba 'p_*') [options]",
        _evaluate,
    ),
    "choose": (
        f"Find the threshold that meets a goal on new data. {_STATUSES}",
        "FILE... --truth COL --score COL --goal GOAL [options]",
        _choose,
    ),
    "check": (
        f"Gate a release on a requirement. {_STATUSES}",
        "FILE... --truth COL (--score COL | --pred COL | --proba 'p_*') --require REQUIREMENT [options]",
        _check,
    ),
    "plan": ("Say how many cases to label to prove a requirement.", "REQUIREMENT [options]", _plan),
    "compare": (
        "Rank classifiers and test their differences. For typed matrices, repeat --counts NAME:CELLS.",
        "FILE... --truth COL --score A --score B [options]",
        _compare,
    ),
    "fit": (
        "Score a table of features with a logistic regression. No row is scored by a model that saw it.",
        "FILE --truth COL [--test CONDITION | --folds K] --output FILE [options]",
        _fit,
    ),
    "report": (
        "Write one HTML page that a sponsor can explore. It takes what evaluate, choose or compare takes.",
        "FILE... --truth COL --score COL --output FILE.html [options]",
        _report,
    ),
    "explain": ("Help to pick a metric.", "[METRIC]", _explain),
}
