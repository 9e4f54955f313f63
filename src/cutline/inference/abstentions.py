"""The review rate of a model that hands the rows that it cannot answer to a person."""

from typing import Self

from cutline.basics.lazy import lazy
from cutline.counts.band import BandTable
from cutline.counts.table import CountTable
from cutline.inference.band import BandInference
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario


class Abstentions(BandInference):
    @classmethod
    def counted(cls, abstained: CountTable, scenario: Scenario) -> Self:
        """From a matrix of all rows, in which the abstentions are the flagged ones."""
        return cls(BandTable(abstained, abstained), scenario, closed=False)

    @lazy
    def reviewed(self) -> MatrixInference:
        return self.upper
