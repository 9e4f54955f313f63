"""All that a result has to say, as plain data. The terminal, notebooks, JSON and the report read nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import counted
from cutline.render.blocks import More, Page, Text
from cutline.render.figures import Curves, Figure

Tone = Literal["met", "unproven", "failed", "plain"]
AnyStatus = Literal["met", "unproven", "failed", "ok", "alarm"]
Facts = dict[str, object]
_FINDINGS_OF_A_KIND = 5


@dataclass(frozen=True)
class Verdict:
    """One answer, at three lengths."""

    badge: str
    tone: Tone
    headline: str
    # The sentences that follow the headline.
    reasons: Sequence[str] = ()


@dataclass(frozen=True)
class Card:
    title: str
    # A figure, and the words that follow it.
    lines: Sequence[tuple[str, str]]
    note: str
    # The share of each line, where the lines make up a whole.
    parts: Sequence[float] = ()
    upshot: str = ""


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    lead: str
    figures: Sequence[Figure] = ()
    details: Page = field(default_factory=list)
    # Whether it is beside the result's own question, and so comes after the controls.
    aside: bool = False


@dataclass(frozen=True)
class Price:
    cell: str
    words: str
    # The column that it multiplies, if the cost differs by row.
    column: str


@dataclass(frozen=True, kw_only=True)
class Controls:
    """The part of a report that follows the reader's threshold, prevalence and costs."""

    # The model's name, if it is one of several.
    name: str
    classes: tuple[str, str]
    positives: str
    outcomes: Mapping[str, str]
    metrics: Mapping[str, str]
    conditions: Sequence[str]
    interval_title: str
    prices: Sequence[Price]
    scored: bool
    reviews: bool
    lower_is_positive: bool
    both_classes: bool
    weighted: bool
    costs_given: bool
    # Whether there is a rule to save as a policy.
    saves: bool
    figures: Sequence[Curves]
    # For the page's script: the counts at each stop, and the library's formulas.
    data: Facts
    formulas: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class Report:
    # The title, unless one is given.
    subject: str
    cases: float
    cards: Sequence[Card]
    controls: Controls | None
    # Those of the other models that the reader can switch to.
    alternatives: Sequence[Controls] = ()
    sections: Sequence[Section]
    methods: Sequence[str]
    settings: Mapping[str, str]


class Summary(ABC):
    """Each part is worked out when a renderer first asks for it."""

    # What the exit code and a result's truth value say, where something was to be proven.
    status: AnyStatus | None = None

    @property
    @abstractmethod
    def lead(self) -> str:
        """The answer, as the first paragraph of a page."""

    @abstractmethod
    def details(self, everything: bool) -> Page:
        """What stands between the lead and the findings."""

    @abstractmethod
    def facts(self) -> Facts:
        """For JSON, beside the status and the findings."""

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return ()

    def figure(self, chart: str, metrics: Sequence[str] = ()) -> Figure:
        raise InputError("This result has no classifier to show. Use its .table().")

    @property
    def verdict(self) -> Verdict:
        """The answer, as a report opens with it."""
        return Verdict("", "plain", self.lead)

    def report(self) -> Report:
        raise InputError("This result has no classifier to report on. Use its .table().")

    def page(self, everything: bool = False) -> Page:
        return [Text(self.lead, "lead"), *self.details(everything), *self.finding_blocks(everything)]

    def comment(self, everything: bool = False) -> Page:
        """The page for a reader who cannot run it again to see more."""
        return self.page(everything)

    def finding_blocks(self, everything: bool = False) -> Page:
        """Many of one kind never crowd out another kind."""
        blocks: Page = []
        for code in dict.fromkeys(finding.code for finding in self.findings):
            texts = [Text(finding.message, "finding") for finding in self.findings if finding.code == code]
            shown = len(texts) if everything or len(texts) <= _FINDINGS_OF_A_KIND + 1 else _FINDINGS_OF_A_KIND
            blocks += texts[:shown]
            if rest := texts[shown:]:
                blocks.append(More(f"And {counted(len(rest), 'more finding')} of that kind.", rest))
        return blocks
