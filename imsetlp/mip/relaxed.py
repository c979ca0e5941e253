"""What `relax` returns."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from imsetlp.data.writing import check_destination
from imsetlp.formats import RELAXATION, json_text, output_extension
from imsetlp.imsets import Imset, is_standard, to_characteristic
from imsetlp.mip.inequalities import Inequality, SpecificInequality
from imsetlp.names import in_order
from imsetlp.report.claims import networks_within
from imsetlp.report.words import counted, spelt, with_parents
from imsetlp.runtime.files import write_atomically

Family: TypeAlias = tuple[str, tuple[str, ...]]  # a child and its parents

# Together, about one screen.
_MOST_FAMILIES_PRINTED, _MOST_ROWS_PRINTED = 30, 10


class BindingRow(NamedTuple):
    """An inequality, and what each unit of slack in it costs a network against the bound."""

    inequality: Inequality
    multiplier: float


@dataclass(frozen=True, repr=False)
class Relaxation:
    """The optimum of a linear relaxation. No allowed network scores above `bound`.

    `families` has the positive weights x[i,P], and `rows` the non-specific rows with a positive
    multiplier. In the standard formulation, `specific_levels` holds the multipliers of the specific
    rows in a compact form, which `specific_rows` spells out.
    """

    bound: float
    names: tuple[str, ...]
    families: dict[Family, Fraction]
    rows: tuple[BindingRow, ...]
    specific_levels: dict[frozenset[str], float]
    settings: dict[str, Any]
    data: dict[str, Any]

    @cached_property
    def u(self) -> Imset:
        """The point as a standard imset, whose values may be fractions."""
        terms: list[Any] = [(self.names, 1), ((), -1)]
        for (child, parents), weight in self.families.items():
            terms += [(parents, weight), ((child, *parents), -weight)]
        return Imset(terms, self.names)

    @cached_property
    def c(self) -> Imset:
        """The point as a characteristic imset."""
        return to_characteristic(self.u)

    @property
    def is_network(self) -> bool:
        """Whether u is the standard imset of a DAG."""
        return is_standard(self.u)

    def specific_rows(self) -> Iterator[BindingRow]:
        """The binding specific rows, from the largest class down. Each contains the next."""
        levels = self.specific_levels
        below = {sets: max(levels[sets - {name}] for name in sets) for sets in levels if sets}
        previous = 0.0
        for level in sorted(set(levels.values()) - {0.0}):
            minimal = tuple(sets for sets in below if below[sets] < level <= levels[sets])
            yield BindingRow(SpecificInequality(minimal), level - previous)
            previous = level

    def to_dict(self) -> dict[str, Any]:
        """The relaxation in the plain types of JSON."""
        return {
            **RELAXATION.header(),
            "bound": self.bound,
            "is_network": self.is_network,
            "variables": list(self.names),
            "u": self.u.to_list(),
            "c": self.c.to_list(),
            "families": [
                {"child": child, "parents": list(parents), "value": float(weight)}
                for (child, parents), weight in self.families.items()
            ],
            "rows": [row.to_dict() | {"multiplier": y} for row, y in self.rows],
            "specific_levels": [
                {"set": list(in_order(members)), "level": level}
                for members, level in self.specific_levels.items()
            ],
            "settings": self.settings,
            "data": self.data,
        }

    def to_json(self) -> str:
        return json_text(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON."""
        output_extension(path, (".json",))
        destination = check_destination(Path(path), self.data.get("source"))
        write_atomically(destination, f"{self.to_json()}\n".encode())

    def __repr__(self) -> str:
        settings = self.settings
        split = [(family, weight) for family, weight in self.families.items() if weight < 1]
        families = [f"{float(weight):8.4f}  {with_parents(*family)}" for family, weight in split]
        rows = [spelt(f"{y:8.4g}  {row}") for row, y in self.rows]
        lines = [
            f"The bound is {self.bound:.4f} for {networks_within(settings['max_parents'])} "
            f"({settings['formulation']} formulation, cuts: {settings['cuts']}).",
            f"The point is {'a' if self.is_network else 'not a'} network. It has "
            f"{counted(len(split), 'fractional weight')} and {counted(len(rows), 'binding cut')}.",
            *_section("  weight  family", families, _MOST_FAMILIES_PRINTED),
            *_section("multiplier, and cut", rows, _MOST_ROWS_PRINTED),
        ]
        return "\n".join(lines)


def _section(heading: str, lines: list[str], most: int) -> list[str]:
    rest = [f"  ... and {len(lines) - most:,} more, in --json"] if len(lines) > most else []
    return ["", heading, *lines[:most], *rest] if lines else []
