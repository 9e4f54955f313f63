"""Which rows are positive and which are flagged: the rules for the two classes of a binary problem."""

from collections import Counter
from dataclasses import dataclass

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import nearest, printable, quoted
from cutline.inputs.answers import AnswerMatcher
from cutline.inputs.classes import (
    Truth,
    case_variants,
    letter_case_error,
    match_predictions,
    onto_labels,
    relabelled,
    spelt_alike,
)
from cutline.inputs.labels import Label, Matcher, in_order, is_default_pair, looks_missing, understood, with_counts
from cutline.inputs.profile import ColumnProfile
from cutline.inputs.request import TRUTH, Key, Request


@dataclass(frozen=True)
class Classes:
    """The two labels. `negative` is None for "everything else", and so is `positive` after a flip."""

    positive: Label = True
    negative: Label = False

    @property
    def _unnamed(self) -> bool:
        return self.positive == 1 and self.negative in (0, -1, None)

    @property
    def names(self) -> tuple[str, str]:
        """For "20 spam rows" or "20 positive rows"."""
        if self._unnamed:
            return "positive", "negative"
        return _name(self.positive, self.negative), _name(self.negative, self.positive)

    @property
    def plurals(self) -> tuple[str, str]:
        """For "of 1,000 spam" or "of 1,000 positives"."""
        return ("positives", "negatives") if self._unnamed else self.names

    def flipped(self) -> "Classes":
        return Classes(self.negative, self.positive)


def _name(label: Label, other: Label) -> str:
    if label is None:
        return f"not {_name(other, label)}"
    return printable(label, 40) if isinstance(label, str) else f"class {printable(label, 40)}"


def two_classes(
    truth: Truth, found: ColumnProfile, request: Request, predictions: list[Key]
) -> tuple[Truth, list[Label], list[Finding]]:
    """The positive class comes first. More than one follow it only if it is tested against the rest."""
    title = request.title(TRUTH)
    findings: list[Finding] = []
    if request.labels is not None:
        truth = onto_labels(truth, request.labels, found, title)
    elif found.origin.from_file:
        truth = _merge_letter_case(truth, found, request, findings)
    positive = _positive_class(truth.counts, request, title, findings)
    classes = list(dict.fromkeys([positive, *(request.labels or truth.counts)]))
    if len(classes) == 1:
        classes += _other_predicted_class(positive, truth, found, request, predictions)
    elif request.labels is None and len(classes) > 2:
        classes[1:] = in_order(classes[1:])
    return truth, classes, findings


def _merge_letter_case(truth: Truth, found: ColumnProfile, request: Request, findings: list[Finding]) -> Truth:
    families = case_variants(truth.counts)
    mixed = [family for family in families if len(family) > 1]
    if not mixed or (len(families) == 1 and len(truth.counts) == 2):
        return truth
    if len(families) > 2:
        wanted = Matcher([family[0] for family in mixed]).find(request.pos_label)
        if request.one_vs_rest and wanted is not None:
            raise letter_case_error(mixed)
        return truth
    findings.append(
        Finding("labels-merged", f"Labels that differ only in letter case count as one: {spelt_alike(mixed)}.")
    )
    head = {label: request.pos_label if request.pos_label in f else f[0] for f in families for label in f}
    label_of = {value: head[label] for value, label in truth.label_of.items()}
    return relabelled(label_of, found.labels[TRUTH], truth.missing)


def _positive_class(counts: Counter[Label], request: Request, title: str, findings: list[Finding]) -> Label:
    wanted, matcher = request.pos_label, Matcher(request.labels or counts)
    suspects = [label for label in counts if looks_missing(label)]
    if len(counts) > 2 and not request.one_vs_rest:
        fix = ""
        if suspects:
            fix = f"If {quoted(suspects[0])} means missing, say so with {option('missing', suspects[0])}. "
        elif request.strata is not None or request.partly_labelled:
            rarest = min(in_order(counts), key=lambda label: counts[label])
            both = f"{option('missing', rarest)} and {option('partly_labelled', True)}"
            fix = f"If {quoted(rarest)} means that a row has no label, give {both}. "
        if request.task is None and request.undecided:
            fix += "If the models hold predicted classes, pass predicted=True. "
        raise InputError(
            f"A binary truth has two classes, but {title[0].lower()}{title[1:]} has {len(counts):,}: "
            f"{with_counts(counts)}. {fix}To test one class against all others, add {option('one_vs_rest', True)}."
        )
    if wanted is None:
        if is_default_pair({understood(label) for label in counts}):
            if (known := matcher.find(1)) is not None:
                return known
            return True if any(label is False for label in counts) else 1
        rarest = min(in_order(counts), key=lambda label: counts[label])
        raise InputError(
            f"{title} has the class{'es' if len(counts) > 1 else ''} {with_counts(counts)}. "
            f"Say which one you are looking for, such as {option('pos_label', rarest)}"
        )
    positive = matcher.find(wanted)
    suspects = [label for label in suspects if label != positive]
    if suspects and request.one_vs_rest and request.missing is None and request.labels is None:
        raise InputError(
            f"{title} holds {quoted(suspects[0])}, which may be a class or a missing label. If it is missing, say "
            f"{option('missing', suspects[0])}; if it is a class, say {option('missing', '')}."
        )
    if positive is not None:
        return positive
    if len(counts) > 1 or request.labels is not None:
        raise InputError(
            f"The positive class {quoted(wanted)} does not occur. {title} has {with_counts(counts)}."
            f"{nearest(str(wanted), map(str, counts))}"
        )
    (only,) = counts
    message = f"The positive class {quoted(wanted)} does not occur: every row is {quoted(only)}."
    findings.append(Finding("positive-class-absent", message))
    return wanted if isinstance(only, str) else understood(wanted)


def _other_predicted_class(
    positive: Label, truth: Truth, found: ColumnProfile, request: Request, predictions: list[Key]
) -> list[Label]:
    """The negative class of a truth that is all positive, if the predictions leave no doubt."""
    others: Counter[Label] = Counter()
    for key in predictions:
        for value, label in match_predictions(key, [positive], found, request, truth.missing[key]).items():
            if label is None and value is not None and value in found.labels[key]:
                others[understood(AnswerMatcher((), request.label_map).renamed(value))] += 1
    others.pop(None, 0)
    families = case_variants(others)
    return [families[0][0]] if len(families) == 1 else []
