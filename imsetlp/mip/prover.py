"""Finding the best DAG of some families with a general solver."""

from imsetlp.mip import FormulationName
from imsetlp.problem import Problem
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import LocalScores
from imsetlp.solvers.optimum import Found, Prove
from imsetlp.solvers.solve import Search


def prover(
    problem: Problem, name: FormulationName, solver_name: str, gap: float, watch: Watch
) -> Prove:
    from imsetlp.mip.formulations import check_formulation, formulate
    from imsetlp.mip.generation import RowGeneration
    from imsetlp.mip.solver import Solver
    from imsetlp.solvers.solve import root_cuts

    check_formulation(name, problem)

    def prove(scores: LocalScores, search: Search) -> Found:
        guess = search.guess()
        with Solver(solver_name) as solver:
            if (formulation := formulate(name, problem, scores, watch)) is None:
                return Found.of(scores, guess)
            cuts = root_cuts(scores.families, watch)
            solution = RowGeneration(formulation, solver, watch).run(cuts, gap)
        found = Found.of(formulation.scores, solution)
        if watch.stopped and guess.score > found.score:
            return Found(scores.dag(guess.choice), guess.score, found.bound)
        return found

    return prove
