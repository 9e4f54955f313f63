import numpy as np
import polars as pl
import pytest

LABELS = ["abuse", "fraud", "hate", "spam"]


@pytest.fixture(scope="package")
def rows():
    """Synthetic labels that go together, and scores with ties."""
    random = np.random.default_rng(4)
    truth = random.normal(size=(600, 4)) + random.normal(size=(600, 1)) > [0.2, 0.8, 1.4, 2.0]
    scores = 1 / (1 + np.exp(1.5 - 2.5 * truth - random.normal(size=truth.shape)))
    return truth.astype(int), scores.round(2).clip(0.01, 0.99)


@pytest.fixture(scope="package")
def frame(rows):
    truth, scores = rows
    columns = {f"y_{label}": own for label, own in zip(LABELS, truth.T, strict=True)}
    # The scores' columns are in another order.
    columns |= {f"p_{label}": own for label, own in zip(LABELS[::-1], scores.T[::-1], strict=True)}
    lists = [[label for label, has in zip(LABELS, row, strict=True) if has] for row in truth]
    return pl.DataFrame(columns | {"tags": lists, "site": np.arange(len(truth)) % 2})
