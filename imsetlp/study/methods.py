"""The ways of learning that a study compares."""

from contextlib import chdir, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from imsetlp.mip import FormulationName
from imsetlp.study.contestants import EXACT, HEURISTICS, OWN_METHODS
from imsetlp.study.keys import check_distinct, check_known, list_of, text_of
from imsetlp.study.learners import Learner, learner_named


@dataclass(frozen=True)
class Method:
    """One of imsetlp's own, a formulation on a solver, or another's learner.

    `module` is the file of a learner that lies beside the study's.
    """

    name: str
    formulation: str | None = None
    solver: str | None = None
    module: Path | None = None

    @property
    def exact(self) -> bool:
        return not self.foreign and self.name not in HEURISTICS

    @property
    def foreign(self) -> bool:
        return self.name not in OWN_METHODS and self.solver is None

    @property
    def options(self) -> dict[str, Any]:
        """For `learn`."""
        if self.solver:
            return {"formulation": self.formulation, "solver": self.solver}
        return {"method": OWN_METHODS[self.name]}

    def learner(self, **settings: Any) -> Learner:
        with chdir(self.module.parent) if self.module else nullcontext():
            return learner_named(self.name, **settings)


def methods_of(keys: dict[str, Any], folder: Path) -> list[Method]:
    """The `methods`, and then each of the `formulations` on each of the `solvers`."""
    programmes = _programmes(keys) if keys.keys() & {"formulations", "solvers"} else []
    named = keys.get("methods", [] if programmes else [EXACT, *HEURISTICS])
    if named == [] and programmes:
        return _distinct(programmes)
    return _distinct(list_of("methods", named, lambda name: _named(name, folder)) + programmes)


def _distinct(methods: list[Method]) -> list[Method]:
    check_distinct("the method", [method.name for method in methods])
    return methods


def _named(given: object, folder: Path) -> Method:
    module, colon, _ = (name := text_of("a method", given)).partition(":")
    if not colon:
        return Method(check_known("method", name, [*OWN_METHODS]))
    beside = folder / f"{module}.py"
    return Method(name, module=beside if module.isidentifier() and beside.is_file() else None)


def _programmes(keys: dict[str, Any]) -> list[Method]:
    from imsetlp.mip.catalogue import installed_solver

    def known(name: object) -> str:
        return check_known("formulation", name, get_args(FormulationName))

    formulations = list_of("formulations", keys.get("formulations", "family"), known)
    solvers = list_of("solvers", keys.get("solvers", "highs"), installed_solver)
    return [Method(f"{name}/{solver}", name, solver) for name in formulations for solver in solvers]
