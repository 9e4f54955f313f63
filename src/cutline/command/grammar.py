"""Each command's options, with their help."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Option(NamedTuple):
    # What its value is called: nothing for a switch, and with "..." if it may be repeated.
    value: str
    help: str
    default: str | int | None = None
    choices: Sequence[str] | None = None


OPTIONS = {
    "truth": Option("COL", "the column of true labels; any column may be a path, such as gold.label"),
    "score": Option("COL...", "a column of scores"),
    "pred": Option("COL...", "a column of predicted labels"),
    "counts": Option("CELLS...", "a matrix in place of a file: tp=158,fp=14,fn=22,tn=264"),
    "positive": Option("LABEL", "the class that you are looking for; not needed for 0/1, -1/1 or true/false"),
    "lower-is-positive": Option("", "flag the scores at or below the threshold"),
    "lower-is-positive-for": Option("COL...", "for this model only; may be repeated"),
    "one-vs-rest": Option("", "count every other class as negative"),
    "drop-missing": Option("", "leave out the rows with a missing value"),
    "missing": Option("TEXT...", "a text label that means missing; may be repeated"),
    "labels": Option("A,B,C", "the classes, in order"),
    "map": Option("FROM=TO...", "rename a predicted label; may be repeated"),
    "unmatched": Option(
        "HOW", "for predictions that name no class: error, wrong or abstain", "error", ("error", "wrong", "abstain")
    ),
    "join": Option("FILE...", "the truth, or other columns, in files of their own; may be repeated"),
    "on": Option("COL...", "the column of ids that pairs their rows; may be repeated"),
    "sheet": Option("NAME", "the sheet of a workbook"),
    "encoding": Option("NAME", "of text files, such as cp1251 or shift_jis"),
    "engine": Option(
        "NAME", "where to count: auto, memory, stream or spark", "auto", ("auto", "memory", "stream", "spark")
    ),
    "master": Option("URL", "the Spark to run on (default: the environment's, or a local one)"),
    "prevalence": Option("SHARE", "the share of positives where the model will run, such as 2%"),
    "prevalence-from": Option(
        "FILE", "estimate that share from the scores of unlabelled rows; of several models, the one with the best AUC"
    ),
    "cost": Option(
        "CELLS...", "each outcome's cost, as a number, a column or both: fp=15+0.02*amount,fn=amount,review=4"
    ),
    "value": Option("COL", "each row's amount, for value_recall; it weighs nothing else"),
    "weight": Option("COL", "a sampling weight or an importance"),
    "frequency": Option(
        "COL", "how many observed cases a row stands for; for a down-sampled class use --prevalence or --weight"
    ),
    "strata": Option("COL", "names the strata that the rows were drawn from"),
    "partly-labelled": Option("", "rows without a truth are unlabelled, and still count"),
    "judge": Option("COL", "a cheap, imperfect label or score on every row"),
    "size": Option("N", "how many rows to label"),
    "cluster": Option("COL", "names rows that are not independent, such as a patient's"),
    "confidence": Option("LEVEL", "of intervals and guarantees (default 0.95)", "0.95"),
    "seed": Option("N", "for random draws (default 0)", 0),
    "proba": Option("'p_*'...", "columns of probabilities, where the star is the class; or one column of lists"),
    "multilabel": Option(
        "", "a row has any number of labels: --truth and --score or --pred are patterns, as 'y_*', or columns of lists"
    ),
    "logits": Option("", "--score or --proba holds logits: apply a sigmoid or a softmax"),
    "no-logits": Option("", "they are no logits; each column of --proba scores its class against the rest"),
    "matrix": Option("ROWS...", "counts in place of a file: '50,2,3;4,40,1;0,5,45'"),
    "priors": Option("SHARES", "the classes' shares where the model will run: a=70%,b=30%"),
    "cost-matrix": Option("ROWS", "a row for each true class, in the order of --labels"),
    "decide": Option("HOW", "which class --proba predicts: likeliest or cheapest", None, ("likeliest", "cheapest")),
    "all": Option("", "show every metric and detail"),
    "metric": Option("NAME...", "a metric to show or to go by, such as sensitivity@specificity=0.9; may be repeated"),
    "method": Option("NAME...", "show delong intervals for the AUC, or wilson for shares", None, ("delong", "wilson")),
    "json": Option("", "print everything as JSON"),
    "markdown": Option("", "print the page as Markdown, for a comment on a pull request"),
    "table": Option("FILE", "also write a table, as .csv or .md"),
    "plot": Option(
        "CHART=FILE...",
        "also draw a chart as .svg, .png or .pdf, such as roc=roc.svg; may be repeated. Charts: confusion, roc, "
        "roc_log, precision_recall, thresholds, cost, scores, prevalence, cost_curve, net_benefit, lift, gain, "
        "calibration, review, intervals. Settings follow a colon: roc:hull, "
        "net_benefit:5%,40%, intervals:recall,precision",
    ),
    "threshold": Option("T...", "flag the scores from T up; for several models also a=T,b=T"),
    "policy": Option("FILE...", "a saved policy, in place of --threshold; for several models also a=FILE"),
    "save": Option("FILE", "also write the policy, as .json; an unproven one too"),
    "by": Option("COL...", "a column of groups or folds; may be repeated"),
    "goal": Option("GOAL", "such as 'maximize recall where specificity >= 0.99'; `cutline explain` lists the metrics"),
    "review": Option("", "let --goal choose two thresholds, between which the rows go to a person"),
    "require": Option("REQUIREMENT...", "a gate, such as 'recall >= 80%'; against a baseline, 'roc_auc >= -0.01'"),
    "time": Option("COL", "each row's date, time or period"),
    "every": Option("UNIT", "day, week or month; without it, each value of --time is a period"),
    "horizon": Option("N", "all alarms share one chance of being false over any N periods (default 52)", 52),
    "label-delay": Option("TIME", "how long labels take, such as 45d; later ones are not looked at"),
    "time-zone": Option("NAME", "whose midnight parts the days, for times with a zone, such as Europe/Berlin"),
    "date-order": Option("ORDER", "dmy, mdy or ymd, where the dates leave it open"),
    "baseline": Option("MODEL", "the model that --require measures the others against"),
    "no-guarantee": Option("", "let this sample's values decide, and prove nothing"),
    "output": Option("FILE", "to write: .html for a report; .csv, .tsv or .parquet for rows"),
    "title": Option("TEXT", "the report's heading"),
    "expected": Option("X...", "the value that you believe to be true; one for each condition"),
    "disagreement": Option("SHARE", "to compare two models on a proportion: the share that they decide differently"),
    "baseline-auc": Option("X", "to compare two models on the AUC: that of the one to beat"),
    "correlation": Option("X", "of those two models' scores within a class (default 0.5)"),
    "power": Option("SHARE", "the chance of proof to plan for (default 0.8)", "0.8"),
    "test": Option("CONDITION", "the rows to hold out and score, such as 'rgroup < 10'"),
    "folds": Option("K", "score every row by a model of the other folds (default 10)"),
    "feature": Option("COL...", "a column to search; may be repeated (default: all the others)"),
    "top": Option("N", "how many mistakes to list (default 20)", 20),
    "ignore": Option("COL...", "not a feature, though fit copies it; may be repeated"),
    "categorical": Option("COL...", "numbers that are codes; may be repeated"),
    "penalty": Option("X", "the strength of a ridge penalty on standardised features (default: none)"),
}
WHOLE_NUMBERS = ("seed", "horizon", "folds")


class Argument(NamedTuple):
    name: str
    value: str
    times: str | None
    help: str


class Command(NamedTuple):
    summary: str
    usage: str
    argument: Argument
    # The names of its options, under each heading of its help.
    options: Mapping[str, str]
    required: Sequence[str] = ()
    # For options that mean something narrower here.
    helps: Mapping[str, str] = {}


_FILES = Argument(
    "files",
    "FILE",
    "*",
    "CSV, TSV (may be gzipped), Parquet, JSON or xlsx; a glob or a folder; - for standard input",
)
_POLICY_AND_FILES = _FILES._replace(times="+", help=f"the policy, and then the rows: {_FILES.help}")
_READING = (
    "join on positive lower-is-positive logits no-logits one-vs-rest drop-missing missing labels map unmatched sheet "
    "encoding engine master"
)
_OF_SCORES = {
    "rows": f"truth score multilabel {_READING}",
    "population and costs": "prevalence prevalence-from cost value confidence seed",
    "how the rows were drawn": "weight frequency strata cluster partly-labelled judge",
    "output": "metric method all json markdown table plot",
}
_OF_ANY = _OF_SCORES | {
    "rows": f"truth score pred multilabel counts {_READING}",
    "many classes (with --proba, --matrix, or --pred and no --positive)": ("proba matrix priors cost-matrix decide"),
}
_COMPARING = "threshold policy goal lower-is-positive-for baseline require no-guarantee"
_STATUSES = "Exits with 0 if met, 1 if failed, 3 if unproven, and 2 on bad input."
_MODEL = "FILE... --truth COL (--score COL | --pred COL | --proba 'p_*')"

COMMANDS = {
    "evaluate": Command(
        "Judge one classifier, with intervals and a baseline.",
        _MODEL,
        _FILES,
        {"what": "threshold policy by"} | _OF_ANY,
    ),
    "choose": Command(
        f"Find the threshold, or the review band, that meets a goal on new data. {_STATUSES}",
        "FILE... --truth COL (--score COL | --proba 'p_*') --goal GOAL",
        _FILES,
        {"what": "goal review by save no-guarantee"}
        | _OF_SCORES
        | {"many classes (the least sure rows are reviewed)": "proba priors"},
        ["goal"],
    ),
    "check": Command(
        f"Gate a release on a requirement. {_STATUSES}",
        f"{_MODEL} --require REQUIREMENT",
        _FILES,
        {"what": "require no-guarantee threshold policy by"} | _OF_ANY,
        ["require"],
    ),
    "apply": Command(
        "Write rows with a policy's action for each: flag, review or pass. Files of any size are streamed.",
        "POLICY FILE... --score COL [--by COL] --output FILE",
        _POLICY_AND_FILES,
        {
            "what": "score proba by",
            "rows": "drop-missing missing sheet encoding engine",
            "output": "output all json markdown table",
        },
        ["output"],
        {
            "by": "the column of the policy's groups; may be repeated",
            "output": "to write: .csv, .tsv or .jsonl, each also .gz, or .parquet",
        },
    ),
    "monitor": Command(
        "Watch a policy over time, and say since when a condition is broken. Exits with 0 if all is well, 1 on an "
        "alarm, 3 if a condition has no labels to judge it by, and 2 on bad input.",
        "POLICY FILE... --score COL [--truth COL] --time COL [--every UNIT]",
        _POLICY_AND_FILES,
        {
            "what": "require by horizon label-delay cost confidence",
            "periods": "time every time-zone date-order",
            "rows": (
                "truth score join on positive one-vs-rest drop-missing missing labels sheet encoding engine master"
            ),
            "how the rows were drawn": "weight frequency strata cluster partly-labelled",
            "output": "all json markdown table plot output title",
        },
        ["score", "time"],
        {
            "require": "to watch in place of the policy's conditions, such as 'recall >= 80%'; or 'psi <= 0.25'",
            "by": "a column of groups, each of which is watched too; may be repeated",
            "plot": "also draw timeline=FILE, as .svg, .png or .pdf",
            "output": "also write a report, as .html",
        },
    ),
    "plan": Command(
        "Say how many independent cases to label to prove a requirement.",
        "REQUIREMENT",
        Argument("requirement", "REQUIREMENT", None, "such as 'specificity >= 0.999'"),
        {
            "what": "expected power prevalence confidence",
            "a new model minus a baseline": "disagreement baseline-auc correlation",
            "output": "all json markdown table",
        },
    ),
    "sample": Command(
        "Pick the rows that are most worth labelling. They are written with an empty column for --truth (default: "
        "label). Here --prevalence is only your guess, to steer the draw.",
        "FILE... --score COL --size N [--threshold T | --goal GOAL] --output FILE",
        _FILES._replace(times="+"),
        {
            "what": "size threshold policy goal cost prevalence confidence seed",
            "rows": "score judge truth positive lower-is-positive drop-missing sheet encoding engine master",
            "output": "output all json",
        },
        ["score", "size", "output"],
    ),
    "compare": Command(
        "Rank classifiers and test their differences. For typed matrices, repeat --counts NAME:CELLS.",
        "FILE... --truth COL --score A --score B",
        _FILES,
        {"what": f"{_COMPARING} by"} | _OF_ANY,
    ),
    "segments": Command(
        "Find where a model is worse. Half of the rows are searched, and the other half confirm what is found.",
        f"{_MODEL} [--feature COL ...]",
        _FILES._replace(times="+"),
        {
            "what": "feature ignore categorical metric threshold policy",
            "rows": f"truth score pred proba {_READING.removesuffix(' master')}",
            "population and costs": "prevalence cost value confidence seed",
            "how the rows were drawn": "weight frequency strata cluster",
            "output": "all json markdown table plot output title",
        },
    ),
    "errors": Command(
        "List a model's worst mistakes, with all their columns. Files of any size are streamed.",
        "FILE... --truth COL --score COL [--top 20] [--output FILE]",
        _FILES._replace(times="+"),
        {
            "what": "top threshold policy cost",
            "rows": f"truth score {_READING}",
            "output": "output all json markdown table",
        },
        ["score"],
    ),
    "fit": Command(
        "Score a table of features with a logistic regression. No row is scored by a model that saw it.",
        "FILE --truth COL [--test CONDITION | --folds K] --output FILE",
        _FILES._replace(times="+"),
        {
            "what": "test folds ignore categorical penalty seed",
            "rows": "truth positive cluster one-vs-rest drop-missing missing sheet encoding",
            "output": "output json",
        },
        ["truth", "output"],
    ),
    "report": Command(
        "Write one HTML page that a sponsor can explore. It takes what evaluate, choose or compare takes.",
        "FILE... --truth COL --score COL --output FILE.html",
        _FILES,
        {"what": f"output title by review {_COMPARING}"} | _OF_ANY,
        ["output"],
    ),
    "explain": Command(
        "Help to pick a metric.",
        "[METRIC]",
        Argument("explained", "METRIC", "?", "such as recall; without one, all are listed"),
        {"output": "json"},
    ),
}
