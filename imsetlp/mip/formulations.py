"""Stating a problem in the formulation that the user named.

A formulation's module is imported only when it is asked for, since two of them need SciPy.
"""

from imsetlp.errors import InputError
from imsetlp.mip import FormulationName
from imsetlp.mip.family import FamilyFormulation
from imsetlp.mip.model import Formulation
from imsetlp.problem import Problem
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import LocalScores


def check_formulation(name: FormulationName, problem: Problem) -> None:
    """Refuse, before any scoring, a problem that the formulation cannot state.

    Only "standard" can tell so early. The size of the other two depends on how many families
    survive the pruning.
    """
    if name == "characteristic" and problem.conditioned:
        raise InputError(
            "--formulation characteristic (formulation=) needs score-equivalent local scores, "
            "which --interventions and --lags do not give; choose family"
        )
    if name == "standard":
        from imsetlp.mip.standard import check_standard_fits

        if problem.knowledge:
            raise InputError(
                "--formulation standard (formulation=) takes no knowledge; "
                "characteristic and family do"
            )
        problem.data_vector(0, Watch())  # It refuses a criterion that has none.
        check_standard_fits(len(problem.names), problem.max_parents)


def formulate(
    name: FormulationName, problem: Problem, scores: LocalScores, watch: Watch
) -> Formulation | None:
    """The problem as an integer programme, or None if the watch stops first.

    It is built from `scores`, the families that survived the pruning. On so few variables that all
    its rows can be listed, "standard" keeps every set, and is the programme of the literature.
    """
    if name == "family":
        return FamilyFormulation(scores)
    if name == "characteristic":
        from imsetlp.mip.characteristic import characteristic_formulation

        return characteristic_formulation(scores)
    from imsetlp.mip.standard import MOST_LISTED, StandardFormulation

    vector = problem.data_vector(problem.max_parents, watch)
    survivors = scores if len(scores.names) > MOST_LISTED else None
    return None if vector is None else StandardFormulation(vector, survivors)
