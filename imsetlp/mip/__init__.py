"""The integer programme as the literature writes it, for any solver and for files."""

from typing import Literal, get_args

from imsetlp.errors import check_choice

FormulationName = Literal["standard", "characteristic", "family"]
# Each class of inequalities includes those before it.
CutClass = Literal["none", "cluster", "rank"]


def formulation_named(name: FormulationName | None) -> FormulationName:
    """The name, checked, or else the default."""
    if name is not None:
        check_choice("formulation", name, get_args(FormulationName))
    return name or "family"
