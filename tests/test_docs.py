"""The examples in the README and the manual are run, and every public name has one."""

import doctest
import inspect
import re
import shlex
from pathlib import Path

import pytest

import cutline as cl
from cutline.metrics.record import METRICS
from examples.make_spam import make_spam

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples(page, cutline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_spam().write_csv("spam.csv")
    names = {}
    for kind, body in BLOCK.findall(page.read_text()):
        if kind == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), 0)
            report = []
            outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(
                test, out=report.append, clear_globs=False
            )
            assert not outcome.failed, "".join(report)
            names = test.globs
            continue
        for example in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, _, expected = example.partition("\n")
            run = cutline(*shlex.split(command)[1:])
            shown = (run.out + run.err).strip()
            assert doctest.OutputChecker().check_output(expected.strip(), shown, doctest.ELLIPSIS), (
                f"{command}\n{shown}"
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_names_every_metric_and_finding():
    manual = "".join(page.read_text() for page in PAGES)
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    codes = set(re.findall(r'Finding\(\s*"([a-z-]+)"', source))
    assert len(codes) > 10
    assert [name for name in (*METRICS, *codes) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("name", cl.__all__)
def test_every_public_name_has_an_example(name):
    public = getattr(cl, name)
    methods = {key: value for key, value in inspect.getmembers(public, inspect.isfunction) if not key.startswith("_")}
    assert [
        key for key, value in (methods | {name: public}).items() if ">>>" not in (inspect.getdoc(value) or "")
    ] == []
