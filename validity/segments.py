"""Whether `segments` stays silent on noise, finds what was planted, and does not inflate its values."""

import operator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

import cutline as cl
from validity.tallying import Shares

OPERATORS = {"=": operator.eq, "!=": operator.ne, ">=": operator.ge, "<": operator.lt}
USUAL_RATE, POPULATION = 0.1, 300_000
# Each holds for 3% of the rows, and no edge is a round number.
TWO_NUMBERS = (pl.col("normal") > 0.9412) & (pl.col("skewed") < 0.3902)
BAND_AND_CATEGORY = pl.col("even").is_between(0.413, 0.563) & (pl.col("five") == "c")
OF_CLUSTERS = (pl.col("normal") > 0.253) & (pl.col("even") < 0.5)


@dataclass(frozen=True)
class Setting:
    rows: int
    features: int = 10
    planted: pl.Expr | None = None
    rate: float = 3 * USUAL_RATE
    # Rows share their cluster's first feature, and its luck.
    clusters: int = 0
    weighted: bool = False
    # Whether the planted segment is large enough that it must be found.
    plain_to_see: bool = False
    faint: bool = False
    options: dict = field(default_factory=dict)

    def draw(self, rows, random):
        """The features, each row's chance of a mistake, and whether it is in the planted segment."""
        makers = {
            "normal": lambda: random.normal(size=rows),
            "skewed": lambda: random.lognormal(size=rows),
            "even": lambda: random.random(rows),
            "five": lambda: pl.Series(list("abcde"))[random.integers(5, size=rows)],
            "gappy": lambda: np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
            "many": lambda: pl.Series(random.zipf(1.5, rows).clip(max=40)).cast(str) + "th",
            "count": lambda: random.poisson(3, rows),
            "switch": lambda: random.random(rows) < 0.3,
            "age": lambda: random.integers(18, 90, rows),
            "heavy": lambda: random.standard_t(2, rows),
        }
        frame = pl.DataFrame({name: make() for name, make in list(makers.items())[: self.features]}).fill_nan(None)
        if self.clusters and rows == self.rows:
            frame = frame.with_columns(normal=frame["normal"][np.arange(rows) % self.clusters])
        inside = np.zeros(rows, bool) if self.planted is None else frame.select(self.planted).to_series().to_numpy()
        return frame, np.where(inside, self.rate, USUAL_RATE), inside

    def search(self, random):
        frame, rate, inside = self.draw(self.rows, random)
        options = dict(self.options)
        if self.clusters:
            options["cluster"] = np.arange(self.rows) % self.clusters
            rate = rate * random.uniform(0, 2, self.clusters)[options["cluster"]]
        if self.weighted:
            options["sample_weight"] = random.lognormal(size=self.rows)
        truth = random.random(self.rows) < 0.3
        flagged = truth ^ (random.random(self.rows) < rate)
        return cl.segments(truth, (flagged + random.random(self.rows)) / 2, features=frame, **options), inside


def _is_planted(found, inside, planted):
    """Whether the first segment is of the same two features, and shares most of the rows of both."""
    if not found:
        return False
    columns = {own["column"] for own in found.to_dict()["segments"][0]["conditions"]}
    rows = found.positions(0).to_numpy()
    shared = inside[rows].sum()
    return columns == set(planted.meta.root_names()) and shared > (len(rows) + inside.sum() - shared) / 2


def simulate(setting, runs, seed):
    random, shares = np.random.default_rng(seed), Shares(clustered=bool(setting.clusters))
    if setting.planted is None:
        for _ in range(runs):
            if shares.wants("false alarm on noise"):
                shares.note("false alarm on noise", len(setting.search(random)[0]) > 0)
        return shares.means()
    population, rates, _ = setting.draw(POPULATION, random)
    population, ratios = population.with_columns(rate=rates), []
    first = "finds it first" if setting.plain_to_see else "names it first, with little to go on"
    for _ in range(runs):
        if not shares.wants_coverage("error_rate") and not (setting.plain_to_see and shares.wants(first)):
            break
        found, inside = setting.search(random)
        shares.note(first, _is_planted(found, inside, setting.planted))
        shares.note("more than one segment", len(found) > 1)
        for own in found.to_dict()["segments"]:
            real = population.filter(map(_test, own["conditions"]))["rate"].mean()
            shares.covers("error_rate", cl.Estimate(own["value"], own["low"], own["high"], own["method"]), real)
            ratios.append(own["value"] / real)
    # Where most finds fail their test, those that pass are the ones that chance made look worse.
    excess = "excess of the values that pass" if setting.faint else "inflation of the value"
    return shares.means() | {excess: float(np.mean(ratios) - 1)}


def _test(condition):
    column, sign, value = pl.col(condition["column"]), condition["operator"], condition["value"]
    return column.is_null() == (sign == "=") if value is None else OPERATORS[sign](column, value)


SETTINGS = {
    "noise, 10 features": Setting(5_000),
    "noise, random weights": Setting(2_000, 4, weighted=True),
    "noise, 60 clusters": Setting(3_000, 4, clusters=60),
    "noise, precision at a prevalence of 2%": Setting(2_000, 4, options={"metric": "precision", "prevalence": 0.02}),
    "noise, AUC": Setting(2_000, 4, options={"metric": "roc_auc"}),
    "two numbers triple the errors of 3% of 20,000 rows": Setting(20_000, planted=TWO_NUMBERS, plain_to_see=True),
    "a band and a category do the same": Setting(20_000, planted=BAND_AND_CATEGORY, plain_to_see=True),
    "a faint segment, with random weights": Setting(10_000, 4, TWO_NUMBERS, weighted=True, faint=True),
    "a segment of 200 clusters' own feature": Setting(6_000, 4, OF_CLUSTERS, clusters=200),
}
