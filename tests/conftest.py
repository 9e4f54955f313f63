import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from cutline.command.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return REAL_DATA


@pytest.fixture(scope="session")
def unavailable():
    """Call it with the reason when a browser or Java is missing. In CI that is a failure, not a skip."""
    return pytest.fail if os.environ.get("CUTLINE_NO_SKIPS") else pytest.skip


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def prose(self):
        """The output without its line breaks and padding."""
        return " ".join(self.out.split())


@pytest.fixture
def cutline(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return run
