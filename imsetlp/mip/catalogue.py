"""The solvers that PuLP can reach, under the names that users give."""

import inspect
import re
import subprocess
from typing import Any

import pulp

from imsetlp.errors import InputError
from imsetlp.runtime.extras import how_to_add

_PULP_NAMES = {"highs": "HiGHS", "cbc": "PULP_CBC_CMD", "scip": "SCIP_PY"}
_SHORT_NAMES = {long: short for short, long in _PULP_NAMES.items()}
# PuLP cannot set the gap of these, but their own default is zero.
_EXACT_BY_DEFAULT = ("GLPK_CMD", "PYGLPK")
# Some of PuLP's interfaces take a zero for "not given".
_NO_GAP = 1e-30


def known_solvers() -> dict[str, str]:
    """PuLP's name for each of ours."""
    names = pulp.listSolvers()
    return _PULP_NAMES | {name.lower(): name for name in names if name not in _SHORT_NAMES}


def installed_solver(name: object) -> str:
    """The solver's name as we spell it, or a refusal that says what to install."""
    names = known_solvers()
    asked = str(name).lower()
    asked = next((ours for ours, theirs in names.items() if theirs.lower() == asked), asked)
    if asked not in names:
        raise InputError(f"there is no solver {name!r}; installed are {', '.join(installed())}")
    if not pulp_solver(asked).available():
        remedy = how_to_add("scip") if asked == "scip" else "install it for PuLP"
        raise InputError(
            f"the solver {asked} is not installed; use {', '.join(installed())}, or {remedy}"
        )
    return asked


def installed() -> list[str]:
    """The names of the solvers that can be used here."""
    return [name for name in known_solvers() if pulp_solver(name).available()]


def pulp_solver(name: str) -> Any:
    """A silent solver, with no gap allowed and no limit at which to stop."""
    if name == "highs":
        return pulp.HiGHS(msg=False, gapRel=0, gapAbs=0, mip_feasibility_tolerance=1e-8)
    if name == "cbc":
        # By default CBC ignores an improvement of less than 1e-5.
        options = ["increment 1e-9", "integerTolerance 1e-9"]
        path = pulp.PULP_CBC_CMD.pulp_cbc_path
        return pulp.COIN_CMD(path=path, msg=False, gapRel=0, gapAbs=0, options=options)
    solver = type(pulp.getSolver(known_solvers()[name], msg=False))
    return solver(msg=False, **dict.fromkeys(_gap_settings(solver), _NO_GAP))


def closes_the_gap(name: str) -> bool:
    """Whether the solver's "optimal" is known to mean a gap of zero."""
    solver = pulp_solver(name)
    return solver.name in _EXACT_BY_DEFAULT or "gapRel" in _gap_settings(type(solver))


def version(name: str) -> str | None:
    """The solver's version, or None where we know no way to ask for it."""
    if name == "highs":
        import highspy

        return str(highspy.Highs().version())
    if name == "scip":
        import pyscipopt

        scip = pyscipopt.Model()
        return f"{scip.getMajorVersion()}.{scip.getMinorVersion()}.{scip.getTechVersion()}"
    if name in ("cbc", "coin_cmd"):
        banner = subprocess.run([pulp_solver(name).path, "-quit"], capture_output=True, text=True)
        return found[1] if (found := re.search(r"Version: (\S+)", banner.stdout)) else None
    return None


def _gap_settings(solver: type) -> set[str]:
    return {"gapRel", "gapAbs"} & set(inspect.signature(solver).parameters)
