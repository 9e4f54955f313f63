"""The summary that fits one classifier."""

from cutline.analysis.binary import BinaryModel
from cutline.analysis.choice import RuleChoice
from cutline.analysis.model import Model
from cutline.analysis.multiclass import MulticlassModel
from cutline.analysis.multilabel import MultilabelModel
from cutline.summaries.band import BandSummary
from cutline.summaries.base import ModelSummary
from cutline.summaries.binary import BinarySummary
from cutline.summaries.choice import BandChoiceSummary, ChoiceSummary
from cutline.summaries.multiclass import MulticlassSummary
from cutline.summaries.multilabel import MultilabelSummary


def summary_of(subject: Model | RuleChoice) -> ModelSummary:
    if isinstance(subject, RuleChoice):
        return (BandChoiceSummary if subject.model.reviews else ChoiceSummary)(subject)
    if isinstance(subject, BinaryModel):
        return (BandSummary if subject.reviews else BinarySummary)(subject)
    if isinstance(subject, MultilabelModel):
        return MultilabelSummary(subject)
    assert isinstance(subject, MulticlassModel)
    return MulticlassSummary(subject)
