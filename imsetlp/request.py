"""How to search, and what to report beside the best network."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from imsetlp.errors import InputError, check_choice, check_number, check_whole
from imsetlp.formats import output_extension
from imsetlp.mip import FormulationName
from imsetlp.solvers.heuristics import Heuristic
from imsetlp.solvers.solve import Method

MOST_LISTED = 10_000
CERTIFICATE_EXTENSIONS = (".json", ".cert")
_FOLLOW_UPS = ("knowledge_cost", "top", "within", "margins", "posterior")


@dataclass
class Request:
    """The settings of `learn` that do not belong to the question. They are checked at once."""

    gap: float = 0.0
    effort: float = 1.0
    method: Method | Heuristic = "auto"
    formulation: FormulationName | None = None
    solver: str | None = None
    seed: int = 0
    restarts: int | None = None
    knowledge_cost: bool = False
    top: int | None = None
    within: float | None = None
    margins: bool = False
    posterior: bool | Literal["sample"] = False
    certificate: Path | None = None

    def __post_init__(self) -> None:
        self.gap = check_number("gap", self.gap, least=0)
        self.effort = check_number("effort", self.effort, above=0)
        if self.certificate:
            output_extension(self.certificate, CERTIFICATE_EXTENSIONS)
        self.seed = check_whole("seed", self.seed, least=0)
        check_choice("method", self.method, get_args(Method) + get_args(Heuristic))
        if self.restarts is not None:
            self.restarts = check_whole("restarts", self.restarts, least=0)
            if self.method not in ("hc", "tabu"):
                raise InputError("--restarts (restarts=) goes with --method hc or tabu")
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
        """What is to be worked out once the best network is found."""
        asked = {name: getattr(self, name) for name in _FOLLOW_UPS}
        return {name: own for name, own in asked.items() if own is not None and own is not False}

    def record(self) -> dict[str, Any]:
        always = {key: getattr(self, key) for key in ("gap", "method", "formulation", "solver")}
        seed = {"seed": self.seed} if self.heuristic or self.seed else {}
        effort = {} if self.effort == 1 else {"effort": self.effort}
        restarts = {} if self.restarts is None else {"restarts": self.restarts}
        return always | seed | effort | restarts | self.follow_ups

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
        for flag in ("knowledge_cost", "margins"):
            if not isinstance(getattr(self, flag), bool):
                raise InputError(f"{flag} must be True or False, not {getattr(self, flag)!r}")
        if not isinstance(self.posterior, bool) and self.posterior != "sample":
            raise InputError(f"posterior must be True, False or 'sample', not {self.posterior!r}")
        if self.follow_ups and (self.heuristic or self.gap):
            name, other = next(iter(self.follow_ups)), f"--method {self.method}"
            raise InputError(
                f"--{name.replace('_', '-')} ({name}=) needs the full search, so it does not "
                f"go with {other if self.heuristic else '--gap'}"
            )
        if self.certificate and (self.formulation or self.method not in ("auto", "ilp")):
            other = "--formulation or --solver" if self.formulation else f"--method {self.method}"
            raise InputError(
                f"--certificate (certificate=) needs imsetlp's own branch and cut, so it does not "
                f"go with {other}"
            )
