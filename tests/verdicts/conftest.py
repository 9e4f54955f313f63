import html
import re
from typing import NamedTuple

import pytest

from examples.make_spam import make_spam


class Page(NamedTuple):
    tone: str
    badge: str
    headline: str
    text: str


@pytest.fixture
def read_report():
    def read(path):
        page = path.read_text("utf-8")
        tone, badge = re.search(r'<p class="badge (\w+)">(.*?)</p>', page).groups()
        visible = re.sub(r"<script>.*?</script>|<style>.*?</style>", "", page, flags=re.DOTALL)
        words = " ".join(html.unescape(re.sub("<[^>]+>", " ", visible)).split())
        return Page(tone, badge, html.unescape(re.search("<h1>(.*?)</h1>", page)[1]), words)

    return read


@pytest.fixture
def reported(tmp_path, read_report):
    return lambda result: read_report(result.report(tmp_path / "report.html"))


@pytest.fixture(scope="session")
def spam():
    return make_spam()
