"""A decision rule that can leave the notebook. Until asked for more, it imports only NumPy."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.inputs.labels import Label
from cutline.policies import by_hand
from cutline.policies.deciding import Decider
from cutline.policies.evidence import Evidence
from cutline.policies.spec import PolicySpec


class Policy:
    """Gives each score an action: "flag", "review" or "pass". `choice.policy` is one, or write one by hand.

    `threshold` and `review_from` are numbers, or mappings from groups to numbers. `default` is the threshold for any
    other group. With a `score_type`, such as "float32", scores are rounded to that type before they are compared.

    >>> import cutline as cl
    >>> cl.Policy(0.9, review_from=0.4).decide([0.95, 0.5, 0.1]).tolist()
    ['flag', 'review', 'pass']
    >>> cl.Policy({"BR": 0.4, "DE": 0.7}, default=0.6).decide(0.5, by="BR")
    'flag'
    """

    # All that it is made of.
    spec: PolicySpec

    def __init__(
        self,
        threshold: float | Mapping[Any, float],
        *,
        review_from: float | Mapping[Any, float] | None = None,
        default: float | None = None,
        lower_is_positive: bool = False,
        score_type: str | type[np.number] | None = None,
    ) -> None:
        vars(self).update(spec=by_hand.binary(threshold, review_from, default, bool(lower_is_positive), score_type))

    @classmethod
    def of(cls, spec: PolicySpec) -> Self:
        """The policy that a `spec` describes.

        >>> import cutline as cl
        >>> cl.Policy.of(cl.Policy(0.8).spec).threshold
        0.8
        """
        policy = cls.__new__(cls)
        vars(policy).update(spec=spec)
        return policy

    @classmethod
    def for_classes(cls, threshold: float, labels: Iterable[object], *, logits: bool = False) -> Self:
        """For many classes: review the rows whose top probability is below `threshold`, and pass the rest.

        >>> import cutline as cl
        >>> cl.Policy.for_classes(0.7, ["cat", "dog", "fox"]).decide([[0.8, 0.1, 0.1], [0.4, 0.3, 0.3]]).tolist()
        ['pass', 'review']
        """
        return cls.of(by_hand.multiclass(threshold, labels, bool(logits)))

    @lazy
    def _decider(self) -> Decider:
        return Decider(self.spec)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A policy cannot be changed, so {name} cannot be set.")

    def __reduce__(self) -> tuple[object, ...]:
        return self.of, (self.spec,)

    def _of_rules(self, field: str) -> Any:
        """One value, or one for each group."""
        if self.spec.groups:
            return {group: getattr(rule, field) for group, rule in self.spec.groups.items()}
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
        """The rows, rates, conditions and score distribution that it was chosen on; by group, those of each."""
        return dict(self.spec.group_evidence) or self.spec.evidence

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.spec.provenance.findings if self.spec.provenance else ()

    def decide(self, scores: object, by: object = None) -> Any:
        """An array of actions; for one score, one action. A missing score is an error.

        >>> import cutline as cl
        >>> cl.Policy({"BR": 0.4, "DE": 0.7}).decide([0.5, 0.5], by=["BR", "DE"]).tolist()
        ['flag', 'pass']
        """
        return self._decider.decide(scores, by)
