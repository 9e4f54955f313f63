"""From a dataset to the model that each of its columns stands for."""

from dataclasses import dataclass

from cutline.analysis.binary import DecidedModel, ScoredModel
from cutline.analysis.model import Model
from cutline.analysis.multiclass import MulticlassModel
from cutline.analysis.multilabel import MultilabelModel
from cutline.engines.dataset import BinaryDataset, Dataset, MulticlassDataset, MultilabelDataset
from cutline.inference.scenario import Scenario
from cutline.inputs.population import Population


@dataclass(frozen=True)
class Assumptions:
    """What the user states of the population. Many classes have their priors and costs in `population`."""

    scenario: Scenario
    population: Population | None = None

    def model(self, dataset: Dataset, name: str = "") -> Model:
        if isinstance(dataset, BinaryDataset):
            kind = ScoredModel if dataset.schema.kinds[name] == "scores" else DecidedModel
            return kind.of(dataset, name, self.scenario)
        if isinstance(dataset, MultilabelDataset):
            return MultilabelModel.of(dataset, name, self.scenario)
        assert isinstance(dataset, MulticlassDataset) and self.population is not None
        return MulticlassModel.of(dataset, name, self.scenario, self.population)
