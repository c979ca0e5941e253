"""Linear programmes that are solved again and again as rows and columns come and go."""

from imsetlp.runtime.watch import Watch
from imsetlp.solvers.lp.dense import DenseProgramme
from imsetlp.solvers.lp.programme import LinearProgramme, Vertex

__all__ = ["LinearProgramme", "Vertex", "new_programme"]

# With more, the tableau outgrows the cache and sparse factors catch up.
MOST_FOR_A_TABLEAU = 110


def new_programme(equations: int, watch: Watch) -> LinearProgramme:
    if equations <= MOST_FOR_A_TABLEAU:
        return DenseProgramme(equations, watch)
    from imsetlp.solvers.lp.sparse import SparseProgramme

    return SparseProgramme(equations, watch)
