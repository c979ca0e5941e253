"""How to search, and what to report beside the best network."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from imsetlp.errors import InputError, check_choice, check_number, check_whole
from imsetlp.mip import FormulationName
from imsetlp.solvers.heuristics import Heuristic
from imsetlp.solvers.solve import Method

MOST_LISTED = 10_000
_FOLLOW_UPS = ("knowledge_cost", "top", "within", "margins", "posterior")


@dataclass
class Request:
    """The settings of `learn` that do not belong to the question. They are checked at once."""

    gap: float
    method: Method | Heuristic
    formulation: FormulationName | None
    solver: str | None
    seed: int
    knowledge_cost: bool
    top: int | None
    within: float | None
    margins: bool
    posterior: bool
    certificate: Path | None

    def __post_init__(self) -> None:
        self.gap = check_number("gap", self.gap, least=0)
        self.seed = check_whole("seed", self.seed, least=0)
        check_choice("method", self.method, get_args(Method) + get_args(Heuristic))
        if self.top is not None:
            self.top = check_whole("top", self.top, least=1)
            if self.top > MOST_LISTED:
                raise InputError(f"--top (top=) lists at most {MOST_LISTED:,}, not {self.top:,}")
        if self.within is not None:
            self.within = check_number("within", self.within, least=0)
        if self.formulation is not None or self.solver is not None:
            self._settle_programme()
        self._check_combination()

    @property
    def heuristic(self) -> bool:
        return self.method in get_args(Heuristic)

    @property
    def exact_method(self) -> Method:
        return "ilp" if self.method == "ilp" else "dp" if self.method == "dp" else "auto"

    @property
    def follow_ups(self) -> dict[str, Any]:
        """What is to be worked out once the best network is proven."""
        asked = {name: getattr(self, name) for name in _FOLLOW_UPS}
        return {name: own for name, own in asked.items() if own is not None and own is not False}

    def record(self) -> dict[str, Any]:
        always = {key: getattr(self, key) for key in ("gap", "method", "formulation", "solver")}
        return always | ({"seed": self.seed} if self.heuristic else {}) | self.follow_ups

    def _settle_programme(self) -> None:
        from imsetlp.mip import formulation_named
        from imsetlp.mip.catalogue import installed_solver

        if self.method != "auto":
            raise InputError(
                "--method (method=) is for imsetlp's own solver, so it does not go with "
                "--formulation or --solver"
            )
        self.formulation = formulation_named(self.formulation)
        self.solver = installed_solver("highs" if self.solver is None else self.solver)

    def _check_combination(self) -> None:
        for flag in ("knowledge_cost", "margins", "posterior"):
            if not isinstance(getattr(self, flag), bool):
                raise InputError(f"{flag} must be True or False, not {getattr(self, flag)!r}")
        for name in self.follow_ups if self.heuristic or self.gap else ():
            other = f"--method {self.method}" if self.heuristic else "--gap"
            raise InputError(
                f"--{name.replace('_', '-')} ({name}=) needs the proven optimum, so it does not "
                f"go with {other}"
            )
        if self.certificate and (self.formulation or self.method not in ("auto", "ilp")):
            other = "--formulation or --solver" if self.formulation else f"--method {self.method}"
            raise InputError(
                f"--certificate (certificate=) needs imsetlp's own branch and cut, so it does not "
                f"go with {other}"
            )
