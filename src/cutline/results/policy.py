"""A decision rule that can leave the notebook. Until asked for more, it imports only NumPy."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.saving import save
from cutline.basics.typed import number
from cutline.basics.wording import quoted
from cutline.inputs.label_names import places_among
from cutline.inputs.labels import Label, as_labels
from cutline.policies import by_hand, document
from cutline.policies.deciding import Decider
from cutline.policies.evidence import Evidence
from cutline.policies.spec import PolicySpec

if TYPE_CHECKING:
    import polars as pl

    from cutline.inputs.sources import FilePath, Files
    from cutline.results.applying import Applied, PolicyPage

    Columns = str | pl.Expr | Sequence[str | pl.Expr]


class Policy(Decider):
    """Gives each score an action: "flag", "review" or "pass". `choice.policy` is one, or write one by hand.

    `threshold` and `review_from` are numbers, or mappings from groups to numbers. `default` is the threshold for any
    other group. With a `score_type`, such as "float32", scores are rounded to that type before they are compared.

    >>> import cutline as cl
    >>> cl.Policy(0.9, review_from=0.4).decide([0.95, 0.5, 0.1]).tolist()
    ['flag', 'review', 'pass']
    >>> cl.Policy({"BR": 0.4, "DE": 0.7}, default=0.6).decide(0.5, by="BR")
    'flag'
    """

    def __init__(
        self,
        threshold: float | Mapping[Any, float],
        *,
        review_from: float | Mapping[Any, float] | None = None,
        default: float | None = None,
        lower_is_positive: bool = False,
        score_type: str | type[np.number] | None = None,
    ) -> None:
        super().__init__(by_hand.binary(threshold, review_from, default, bool(lower_is_positive), score_type))

    @classmethod
    def of(cls, spec: PolicySpec) -> Self:
        """The policy that a `spec` describes.

        >>> import cutline as cl
        >>> cl.Policy.of(cl.Policy(0.8).spec).threshold
        0.8
        """
        policy = cls.__new__(cls)
        Decider.__init__(policy, spec)
        return policy

    @classmethod
    def for_classes(cls, threshold: float, labels: Iterable[object], *, logits: bool = False) -> Self:
        """For many classes: review the rows whose top probability is below `threshold`, and pass the rest.

        >>> import cutline as cl
        >>> cl.Policy.for_classes(0.7, ["cat", "dog", "fox"]).decide([[0.8, 0.1, 0.1], [0.4, 0.3, 0.3]]).tolist()
        ['pass', 'review']
        """
        return cls.of(by_hand.multiclass(threshold, labels, bool(logits)))

    @classmethod
    def for_labels(cls, thresholds: Mapping[Any, float], *, score_type: str | None = None) -> Self:
        """For many labels: flag each from its own threshold up.

        >>> import cutline as cl
        >>> cl.Policy.for_labels({"spam": 0.8, "abuse": 0.3}).decide([[0.5, 0.5]]).tolist()
        [['pass', 'flag']]
        """
        if not isinstance(thresholds, Mapping):
            raise InputError(f"Give each label's threshold, as in {{'spam': 0.8}}, and not {quoted(thresholds)}.")
        own = [Policy(number(threshold, "The threshold")).spec for threshold in thresholds.values()]
        return cls.of(PolicySpec.for_labels(dict(zip(as_labels(thresholds), own, strict=True)), score_type=score_type))

    def __reduce__(self) -> tuple[object, ...]:
        return self.of, (self.spec,)

    def _of_rules(self, field: str) -> Any:
        """One value, or one for each group or label."""
        if keys := self.spec.labels if self.spec.by_label else self.spec.groups:
            return {key: getattr(rule, field) for key, rule in zip(keys, self.spec.rules, strict=False)}
        return getattr(self.spec.rule, field)

    @property
    def threshold(self) -> float | dict[Label, float]:
        return self._of_rules("threshold")

    @property
    def review_from(self) -> float | dict[Label, float | None] | None:
        return self._of_rules("review_from") if self.spec.reviews else None

    @property
    def default(self) -> float | None:
        """The threshold for groups that it does not name."""
        return self.spec.rule.threshold if self.spec.groups and self.spec.rule else None

    @property
    def lower_is_positive(self) -> bool:
        return self.spec.lower_is_positive

    @property
    def score_type(self) -> str | None:
        return self.spec.score_type

    @property
    def goal(self) -> str | None:
        """None for a policy by hand, as are `status` and `evidence`."""
        return self.spec.provenance.goal if self.spec.provenance else None

    @property
    def status(self) -> str | None:
        return self.spec.provenance.status if self.spec.provenance else None

    @property
    def evidence(self) -> Evidence | dict[Label, Evidence] | None:
        """The rows, rates, conditions and score distribution that it was chosen on; or each group's or label's."""
        of_labels = zip(self.spec.labels, self.spec.by_label, strict=False)
        each = {label: own.evidence for label, own in of_labels if own.evidence} | dict(self.spec.group_evidence)
        return each or self.spec.evidence

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.spec.provenance.findings if self.spec.provenance else ()

    def expr(self, score: "Columns", by: "Columns | None" = None) -> "pl.Expr":
        """A Polars expression for the action. It is null for a missing score, and for a group without a threshold.

        For many labels it is a struct, with a field such as `action_spam` for each.

        >>> import polars as pl
        >>> import cutline as cl
        >>> pl.DataFrame({"score": [0.9, 0.1, None]}).select(cl.Policy(0.8).expr("score"))["action"].to_list()
        ['flag', 'pass', None]
        """
        from cutline.policies.expression import as_expression

        return as_expression(self.spec, *self._columns(score, by))

    def sql(
        self, score: str | Sequence[str], by: str | Sequence[str] | None = None, *, dialect: str = "standard"
    ) -> str:
        """The same in SQL, for columns of these names. The `dialect` is "standard" or "spark".

        For many labels it is a list to select, with a column such as `action_spam` for each.

        >>> import sqlite3
        >>> import cutline as cl
        >>> sqlite3.connect(":memory:").execute(f"SELECT {cl.Policy(0.8).sql('s')} FROM (SELECT 0.9 AS s)").fetchall()
        [('flag',)]
        """
        from cutline.policies.sql import as_sql

        return as_sql(self.spec, *self._columns(score, by), dialect)

    def apply(
        self,
        files: "Files | FilePath | Sequence[FilePath]",
        score: str | Sequence[str],
        by: str | Sequence[str] | None = None,
        *,
        output: "FilePath",
        drop_missing: bool = False,
        missing: Sequence[str] = (),
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> "Applied":
        """Write the rows of some files, of any size, with a column `action`: as .csv, .tsv, .jsonl or .parquet.

        >>> import pathlib, tempfile
        >>> import cutline as cl
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = pathlib.Path(folder, "new.csv").write_text("id,score\\n007,0.9\\n008,0.1\\n")
        ...     cl.Policy(0.8).apply(f"{folder}/new.csv", "score", output=f"{folder}/actions.csv").actions
        {'flag': 1, 'pass': 1}
        """
        from cutline.inputs.sources import Files
        from cutline.results.applying import Application

        words = [str(word).strip() for word in as_labels(missing)]
        application = Application(self, *self._columns(score, by), drop_missing, words)
        return application.run(files if isinstance(files, Files) else Files(files), output, sheet, encoding)

    def _columns(self, score: Any, by: Any) -> tuple[list[Any], list[Any]]:
        """With many classes or labels the scores are a list of columns, or a pattern whose star stands for each."""
        scores, groups = _listed(score), [] if by is None else _listed(by)
        self.spec.check_groups(len(groups))
        labels = self.spec.labels
        if labels and isinstance(score, str) and "*" in score:
            scores = [score.replace("*", str(label)) for label in labels]
        elif self.spec.by_label and len(scores) == len(labels) and all(isinstance(own, str) for own in scores):
            scores = [scores[place] for place in places_among(labels, scores, "The list") or range(len(scores))]
        if len(scores) != (len(labels) or 1):
            each = f"{len(labels)} {'labels' if self.spec.by_label else 'classes'}"
            wanted = f"a column for each of {each}, such as 'p_*'" if labels else "one column of scores"
            raise InputError(f"This policy takes {wanted}, but got {quoted(score)}.")
        return scores, groups

    def to_dict(self) -> dict[str, Any]:
        """What its file holds.

        >>> import cutline as cl
        >>> cl.Policy(0.8).to_dict()
        {'format': 1, 'kind': 'binary', 'lower_is_positive': False, 'score_type': None, 'threshold': 0.8}
        """
        return document.as_document(self.spec)

    def save(self, path: "FilePath") -> Path:
        """Write it as JSON that a person can read. It holds no rows.

        >>> import tempfile
        >>> import cutline as cl
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cl.Policy.load(cl.Policy(0.8).save(f"{folder}/policy.json")).threshold
        0.8
        """
        return save(path, document.as_file(self.spec), self.spec.inputs)

    @classmethod
    def load(cls, path: "FilePath") -> Self:
        """Read what `save` wrote, in this or any earlier version.

        >>> import cutline as cl
        >>> cl.Policy.load("absent.json")
        Traceback (most recent call last):
        cutline.basics.errors.InputError: Could not read the policy 'absent.json': No such file or directory.
        """
        return cls.of(document.load(path))

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Policy) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(rule.cuts for rule in self.spec.rules))

    @property
    def _page(self) -> "PolicyPage":
        from cutline.results.applying import PolicyPage

        return PolicyPage(self.spec)

    def table(self) -> "pl.DataFrame":
        """A row for each rule, with the rows and rates that it was chosen on. The default's group is null.

        >>> import cutline as cl
        >>> cl.Policy({"BR": 0.4}, default=0.6).table().select("group", "threshold").rows()
        [('BR', 0.4), (None, 0.6)]
        """
        return self._page.table()

    def report(self, path: "FilePath", *, title: str | None = None) -> Path:
        """Write its rules as one HTML page. A choice's report has the evidence in full.

        >>> import tempfile
        >>> import cutline as cl
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cl.Policy(0.8).report(f"{folder}/policy.html").name
        'policy.html'
        """
        return self._page.report(path, title=title)

    def __repr__(self) -> str:
        return self._page.to_text()


def _listed(columns: Any) -> list[Any]:
    return list(columns) if isinstance(columns, list | tuple) else [columns]
