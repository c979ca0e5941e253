"""From a table to a file for another solver, and from that solver's solution to a network."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Unpack, get_args

from imsetlp.data import ReadingOptions
from imsetlp.data.files import contents
from imsetlp.errors import InputError, check_choice
from imsetlp.formats import output_extension
from imsetlp.mip import CutClass, FormulationName, formulation_named
from imsetlp.mip.files import model_file, read_legend
from imsetlp.mip.formulations import check_formulation, formulate
from imsetlp.mip.model import distinct
from imsetlp.mip.solutions import ScoredNetwork, network_in
from imsetlp.problem import Problem, pose
from imsetlp.runtime.files import check_writable, write_atomically
from imsetlp.runtime.watch import Progress, Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.families import LocalScores
from imsetlp.scores.jkl import write_jkl
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.solvers.listing import listed_families

EXPORT_EXTENSIONS = (".mps", ".lp", ".jkl")


def export(
    data: object,
    path: str | os.PathLike[str],
    *,
    formulation: FormulationName | None = None,
    cuts: CutClass = "none",
    numbered: bool = False,
    score: Score = None,
    max_parents: ParentLimit = "auto",
    threads: int | None = None,
    progress: Callable[[Progress], object] | None = None,
    **reading: Unpack[ReadingOptions],
) -> int | None:
    """Write a complete integer programme (.mps, .lp), or the local scores (.jkl).

    The programme's optimum is the score that `learn` finds with the same settings.

    Args:
        formulation: "standard", "characteristic" or, by default, "family".
        cuts: "cluster" or "rank" adds the rows that bind in `relax` with that class. The file's
            own relaxation is then at least as tight, which makes the programme much easier.
        numbered: In a .jkl file, number the variables from 0, as blip needs.

    Returns:
        The limit on parents that the file has, or None for no limit.

    Raises:
        InputError: If there is no limit, and bounds leave too many families to list.

    >>> export({"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}, "model.lp")
    >>> Path("model.lp").read_text().splitlines()[1]
    'Maximize'
    """
    path = Path(path)
    check_choice("cuts", cuts, get_args(CutClass))
    suffix = _checked_suffix(path, is_programme=formulation is not None or cuts != "none")
    name = formulation_named(formulation)
    watch = Watch(threads=threads)
    problem = pose(data, score, max_parents, watch, **reading)
    check_formulation(name, problem)
    content = watch.run_whole(lambda: _content(problem, suffix, name, cuts, watch), progress)
    if isinstance(content, bytes):
        write_atomically(path, content)
    else:
        write_jkl(content, path, numbered=numbered)
    return problem.limit_in_force


def read_solution(model: str | os.PathLike[str], solution: str | os.PathLike[str]) -> ScoredNetwork:
    """The network in a solution file that HiGHS, SCIP or CBC wrote for an exported model.

    It has `dag`, `parents` and `score`. The score comes from the model, not from the solver.

    Raises:
        InputError: If the solution is fractional, is no DAG, or claims another score.
    """
    names, scores = read_legend(Path(model))
    try:
        return network_in(contents(Path(solution)).decode(errors="replace"), names, scores)
    except ValueError as error:
        raise InputError(f"{solution}: {error}") from None


def _checked_suffix(path: Path, is_programme: bool) -> str:
    suffix = output_extension(path, EXPORT_EXTENSIONS)
    if suffix == ".jkl" and is_programme:
        raise InputError(
            f"{path}: it would hold local scores, so --formulation (formulation=) and "
            "--cuts (cuts=) do not apply"
        )
    check_writable(path)
    return suffix


def _content(
    problem: Problem, suffix: str, name: FormulationName, cuts: CutClass, watch: Watch
) -> bytes | LocalScores | None:
    with watch.phase("scoring"):
        if (scores := listed_families(problem, watch)) is None:
            return None
    if suffix == ".jkl":
        return scores
    with watch.phase("solving"):
        if (formulation := formulate(name, problem, scores, watch)) is None:
            return None
        if cuts != "none":
            from imsetlp.mip.relaxation import FamilyRelaxation

            relaxation = FamilyRelaxation(scores)
            relaxation.solve(name, cuts, watch)
            if watch.stopped:
                return None
            formulation.model.rows += distinct(formulation.rank_rows(relaxation.binding_cuts()))
        content = model_file(formulation.complete_model(), formulation.scores, suffix)
    return None if watch.stopped else content
