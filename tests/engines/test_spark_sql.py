"""A policy's SQL, run by Spark."""

import math

import numpy as np

import cutline as cl

NAMES = ["O'Brien", "back\\slash\\", "${env:HOME}", "a`b", "東京😀", "São Paulo", None]


def test_spark_gives_the_same_actions(spark):
    scores = np.array([0.7, np.nextafter(np.float32(0.7), 0), 0.1, math.inf, math.nan], np.float32).tolist()
    groups = [*NAMES, " São\xa0Paulo\t", "other"]
    rows = [(own, own, 2**62 + place, group) for place, own in enumerate([*scores, None]) for group in groups]
    frame = spark.createDataFrame(rows, "`my ``score` float, wide double, whole bigint, `a.b` string")
    cases = [
        (cl.Policy(0.7, review_from=0.2), "my `score", None, np.float32),
        (cl.Policy(0.7, lower_is_positive=True), "wide", None, float),
        (cl.Policy(0.7, score_type="float32"), "wide", None, float),
        (cl.Policy(0.7, score_type="float64"), "my `score", None, np.float32),
        (cl.Policy(math.inf, review_from=-math.inf), "wide", None, float),
        (cl.Policy(2**62 + 1), "whole", None, int),
        (cl.Policy(dict.fromkeys(NAMES, 0.5), review_from={"O'Brien": 0}), "wide", "a.b", float),
    ]
    columns = [f"{policy.sql(score, by, dialect='spark')} AS c{n}" for n, (policy, score, by, _) in enumerate(cases)]
    for row, actions in zip(rows, frame.selectExpr(*columns).collect(), strict=True):
        for (policy, score, by, kind), action in zip(cases, actions, strict=True):
            value = row[frame.columns.index(score)]
            undecided = value is None or math.isnan(value) or (by and row[3] == "other")
            assert action == (None if undecided else policy.decide(kind(value), by and row[3])), (row, policy)
