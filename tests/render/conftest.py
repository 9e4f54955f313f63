import shutil

import numpy as np
import polars as pl
import pytest

from benchmarks.report import QUIET


@pytest.fixture(scope="session")
def rows():
    """Synthetic."""
    random, size = np.random.default_rng(3), 1500
    ill = random.random(size) < 0.25
    evidence = 1.6 * ill + random.normal(size=size)
    return pl.DataFrame(
        {
            "id": [f"patient-{number}" for number in range(size)],
            "truth": np.where(ill, "ill", "well"),
            "risk": 1 / (1 + np.exp(2.4 - 1.6 * evidence)),
            "older": 1 / (1 + np.exp(1.5 - evidence / 2 - random.normal(size=size))),
            "marker": -np.round(10 * evidence).astype(np.int64),
            "amount": random.lognormal(3, 1, size).round(2),
            "weight": random.uniform(0.5, 3, size),
            "ward": random.choice(["north", "south", "east"], size),
            "family": random.integers(0, 200, size),
        }
    )


@pytest.fixture(scope="session")
def file(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("private-folder") / "rows.csv"
    rows.write_csv(path)
    return path


@pytest.fixture(scope="session")
def hostile_names():
    return ["</script><b>$x$", "a.b[0]\\\"q'&amp;{{7}}", "שלום עולם"]


@pytest.fixture(scope="session")
def tab(unavailable):
    """One page for many tests, as a new one takes longer than most of them."""
    if (chromium := shutil.which("chromium")) is None:
        unavailable("there is no chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page(offline=True)


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a result's report. Any console message, error or request then fails the test."""
    troubles, path = [], tmp_path / "report.html"
    listeners = {
        "console": lambda message: troubles.append(message.text),
        "pageerror": lambda error: troubles.append(error.stack),
        "request": lambda request: request.url.startswith((path.as_uri(), "blob:")) or troubles.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_report(result, width=1280, scheme="light", **options):
        """Without a result, the report that is there already."""
        tab.set_viewport_size({"width": width, "height": 900})
        tab.emulate_media(color_scheme=scheme)
        tab.goto((path if result is None else result.report(path, **options)).as_uri())
        return tab

    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not troubles
