"""What gates, comparisons and groups ask of a classifier, whatever its task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import methodcaller
from typing import ClassVar, NamedTuple, Self

from cutline.analysis import missing
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option
from cutline.counts.table import CountTable
from cutline.decisions.goals import Condition, parse_requirement
from cutline.decisions.rule import DecisionRule, Origin
from cutline.engines.dataset import Dataset, MissingRows
from cutline.inference.abstentions import Abstentions
from cutline.inference.base import Inference
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.inputs.metadata import Metadata
from cutline.metrics.record import Metric
from cutline.policies.deciding import Decider
from cutline.policies.spec import OTHER_SCALE

# A number, or a policy.
Threshold = float | Decider


class Claim(NamedTuple):
    """A condition, the evidence on it, and the group, class or model that it is about where there are several."""

    condition: Condition
    inference: Inference
    subject: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(ABC):
    """One classifier's output on some labelled rows."""

    # The option that states the mix of the classes.
    mix_option: ClassVar[str]

    scenario: Scenario
    # Empty unless it is one of several.
    name: str = ""
    metadata: Metadata = field(default_factory=Metadata)
    missing: MissingRows[Dataset] | None = None
    rule: DecisionRule | None = None
    # The metrics to show in place of the usual ones, if any.
    picked: tuple[Metric, ...] = ()
    # Where rows were dropped from a model that this one was made from: that model, and how this one was made.
    source: "tuple[Model, Callable[[Model], Model]] | None" = None
    # Where abstentions were left out: all the rows, with those as the flagged ones.
    abstained: CountTable | None = None

    def __post_init__(self) -> None:
        if self.abstained is not None and self.states_own_mix:
            raise InputError(
                f"The answered rows have a mix of classes of their own, so {option(self.mix_option)} cannot go with "
                f"abstentions. Weight the rows with {option('sample_weight')}, or say {option('unmatched', 'wrong')}."
            )

    @lazy
    def abstentions(self) -> Abstentions | None:
        return None if self.abstained is None else Abstentions.counted(self.abstained, self.scenario)

    @staticmethod
    @abstractmethod
    def lookup(name: str) -> Metric: ...

    @abstractmethod
    def inference(self, metric: Metric) -> Inference:
        """Raises an InputError that says what a metric needs, if the model lacks it."""

    @abstractmethod
    def on(self, dataset: Dataset) -> Self:
        """The same model, rule and scenario on other rows."""

    @abstractmethod
    def at(self, threshold: Threshold, origin: Origin = "given") -> Self: ...

    @abstractmethod
    def restated(self, mix: object) -> Self:
        """For a population with this prevalence, or these priors."""

    @abstractmethod
    def within(self, class_weights: Array) -> Self:
        """As one group of rows whose classes have these total weights. A stated mix is that of them all."""

    @property
    @abstractmethod
    def states_own_mix(self) -> bool:
        """Whether a mix of classes is stated, and for these rows alone."""

    @abstractmethod
    def cautions(self, asked: Collection[Metric]) -> Iterator[Finding]:
        """What the counts give cause to say of the `asked` metrics."""

    @property
    @abstractmethod
    def class_rows(self) -> Array: ...

    @property
    @abstractmethod
    def class_weights(self) -> Array: ...

    @property
    @abstractmethod
    def mix(self) -> Array:
        """The classes' shares that the metrics are stated for."""

    @property
    @abstractmethod
    def clustered(self) -> bool: ...

    @property
    @abstractmethod
    def has_guesses(self) -> bool:
        """Whether some kind of row has no label at all."""

    @property
    @abstractmethod
    def too_small(self) -> bool:
        """Whether, as a group, it has too few rows to be judged."""

    @property
    @abstractmethod
    def metrics(self) -> list[Metric]:
        """All that it has and that need no parameter."""

    @property
    @abstractmethod
    def compared_metrics(self) -> list[Metric]:
        """Those that comparisons show. The first ranks the models."""

    @property
    @abstractmethod
    def watched_metrics(self) -> list[Metric]:
        """Those that groups are judged on, as a group's own mix of classes cannot move them."""

    @property
    @abstractmethod
    def group_metrics(self) -> list[Metric]:
        """Those that a short summary of groups shows."""

    @property
    def shown(self) -> Self:
        """As a summary shows it, which may assume a threshold. Gates and metrics by name never do."""
        return self

    @property
    def rows(self) -> float:
        return float(self.class_rows.sum())

    @property
    def threshold(self) -> float | None:
        return None if self.rule is None or self.rule.origin in ("groups", "labels") else self.rule.threshold

    def under(self, scenario: Scenario) -> Self:
        return replace(self, scenario=scenario, source=self.source and self.derivation("under", scenario))

    def showing(self, names: Sequence[str], methods: Collection[str]) -> Self:
        if methods:
            raise InputError(f"{option('method')} is for two classes. Of many, take one class against the rest.")
        return replace(self, picked=tuple(dict.fromkeys(map(self.lookup, names))))

    def to_show(self, usual: Iterable[Metric]) -> list[Metric]:
        return list(self.picked or usual)

    def named(self, names: Sequence[str], usual: Sequence[Metric]) -> dict[str, Metric]:
        """Metrics by their names as typed. Without any, those to show."""
        return {name: self.lookup(name) for name in names} or {metric.name: metric for metric in self.to_show(usual)}

    def value(self, metric: Metric) -> float:
        return float(self.inference(metric).value(metric))

    def interval(self, metric: Metric) -> Estimate:
        return self.inference(metric).interval(metric)

    def findings(self, asked: Collection[Metric] | None = None) -> list[Finding]:
        """Those that bear on the `asked` metrics, or on any."""
        of_input = [finding for finding in self.metadata.findings if finding.model in (None, self.name)]
        if self.rule and self.rule.doubt:
            of_input.append(Finding(OTHER_SCALE, self.rule.doubt, self.name or None))
        return [*of_input, *self.label_bias, *self.cautions(self.metrics if asked is None else asked)]

    @lazy
    def label_bias(self) -> list[Finding]:
        return self.source[0].label_bias if self.source else missing.label_bias(self.missing, self.name)

    @property
    def unanswered(self) -> int:
        """The rows that were dropped for want of this model's answer."""
        if self.source:
            return self.source[0].unanswered
        return 0 if self.missing is None else self.missing.unanswered.get(self.name, 0)

    def required(self, name: str) -> Metric:
        """As a requirement names it."""
        return self.lookup(name)

    def parse(self, requirement: str) -> Sequence[Condition]:
        return parse_requirement(requirement, self.required)

    def claims(self, conditions: Sequence[Condition]) -> list[Claim]:
        return [Claim(condition, self.inference(condition.metric)) for condition in conditions]

    def derivation(self, method: str, *arguments: object) -> "tuple[Model, Callable[[Model], Model]] | None":
        """The `source` for what one of its methods makes, so that dropped rows count against that too."""
        return (self, methodcaller(method, *arguments)) if self.missing or self.source else None

    @lazy
    def worst_case(self) -> "Model | None":
        """With its missing answers counted against it, if it has any."""
        if self.source:
            model, derive = self.source
            return model.worst_case and derive(model.worst_case)
        return self.on(self.missing.worst_case(self.name)) if self.missing and self.unanswered else None

    def worst_claims(self, conditions: Sequence[Condition]) -> list[Claim]:
        return [] if self.worst_case is None else self.worst_case.claims(conditions)
