"""Stating a question in one of the formulations."""

from typing import Protocol

from imsetlp.errors import InputError
from imsetlp.knowledge.statements import Knowledge
from imsetlp.mip import FormulationName
from imsetlp.mip.family import FamilyFormulation
from imsetlp.mip.formulation import Formulation
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import LocalScores
from imsetlp.scores.vectors import DataVector


class Source(Protocol):
    names: tuple[str, ...]
    max_parents: int
    knowledge: Knowledge

    def data_vector(self, max_parents: int | None, watch: Watch) -> DataVector | None: ...


def check_formulation(name: FormulationName, source: Source) -> None:
    """Refuse what can be refused before any scoring."""
    if name == "standard":
        from imsetlp.mip.standard import check_standard_fits

        if source.knowledge:
            raise InputError(
                "--formulation standard (formulation=) takes no knowledge; "
                "characteristic and family do"
            )
        source.data_vector(0, Watch())  # It refuses a criterion that has none.
        check_standard_fits(len(source.names), source.max_parents)


def formulate(
    name: FormulationName, source: Source, scores: LocalScores, watch: Watch
) -> Formulation | None:
    """The programme, or None if the watch stops first. `scores` are the surviving families."""
    if name == "family":
        return FamilyFormulation(scores)
    if name == "characteristic":
        from imsetlp.mip.characteristic import characteristic_formulation

        return characteristic_formulation(scores)
    from imsetlp.mip.standard import StandardFormulation

    vector = source.data_vector(source.max_parents, watch)
    return None if vector is None else StandardFormulation(vector)
