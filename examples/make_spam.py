"""Write a synthetic spam set: 20,000 messages, scored by an old and a new model, in three channels.

Usage: python examples/make_spam.py spam.csv
"""

import sys

import numpy as np
import polars as pl

ROWS, PREVALENCE = 20_000, 0.12


def make_spam(seed=7):
    random = np.random.default_rng(seed)
    spam = random.random(ROWS) < PREVALENCE
    channel = random.choice(["email", "web form", "chat"], ROWS, p=[0.6, 0.25, 0.15])
    # Both models stumble on the same messages, and short chat messages give less away.
    difficulty = random.normal(size=ROWS)
    clarity = np.where(channel == "chat", 0.75, 1.0)

    def scores(separation):
        gap = separation * clarity
        evidence = gap * spam + 0.8 * difficulty + 0.6 * random.normal(size=ROWS)
        log_odds = gap * evidence - gap**2 / 2 + np.log(PREVALENCE / (1 - PREVALENCE))
        return (1 / (1 + np.exp(-log_odds))).round(6)

    label = np.where(spam, "spam", "ham")
    return pl.DataFrame({"label": label, "old": scores(2.6), "new": scores(3.1), "channel": channel})


if __name__ == "__main__":
    make_spam().write_csv(sys.argv[1], float_scientific=False)
