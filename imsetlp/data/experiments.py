"""Which variables an experiment set in each row."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import Cells, recoded
from imsetlp.data.cleaning import MISSING_WORDS, refuse_compound
from imsetlp.data.series import past_of
from imsetlp.errors import InputError
from imsetlp.names import in_order, nearest_name, places

_NOTHING = {"none", *(word.casefold() for word in MISSING_WORDS)}


@dataclass(frozen=True, eq=False)
class Experiments:
    """In row i, the variables `targets[codes[i]]` were set. The source said so in `column`."""

    column: str
    targets: tuple[tuple[str, ...], ...]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, cells: Cells, columns: Collection[str], variables: Collection[str]) -> Self:
        """A label may name any of the source's `columns`, but only the `variables` count."""
        refuse_compound(cells)
        named = [_named_by(cells, code, own, columns) for code, own in enumerate(cells.texts())]
        kept = [in_order({name for name in names if name in variables}) for names in named]
        targets = tuple(sorted({(), *kept}))
        codes = recoded(cells.codes, [targets.index(own) for own in kept])
        return cls(cells.name, targets, codes.clip(min=0))  # A blank is the first target, ().

    def at(self, rows: NDArray[Any]) -> Self:
        return replace(self, codes=self.codes[rows])

    def was_set(self, name: str) -> NDArray[np.bool_]:
        """A mark on each row in which the variable was set."""
        return np.array([name in own for own in self.targets])[self.codes]

    def labels(self) -> NDArray[Any]:
        """The column, as it could be written."""
        return np.array(["+".join(own) or None for own in self.targets], object)[self.codes]

    def record(self, weights: NDArray[np.float64] | None) -> dict[str, Any]:
        """The targets that occur in rows with weight, and the number of those rows."""
        codes = self.codes if weights is None else self.codes[weights > 0]
        used, rows = np.unique(codes, return_counts=True)
        targets = [list(self.targets[code]) for code in used]
        return {"column": self.column, "targets": targets, "rows": rows.tolist()}


def targets_in(record: Any) -> list[list[str]]:
    """The sets of variables that were set together, by a table's record or a network's reading.

    The past of a time series counts as one, since the present can no more change it.
    """
    past = list(past_of(record))
    return [past] if past else list(record.get("interventions", {}).get("targets", ()))


def _named_by(cells: Cells, code: int, label: str, columns: Collection[str]) -> list[str]:
    if label in columns:
        return [label]
    if label.casefold() in _NOTHING:
        return []
    # A name may itself hold a plus sign, as CD4+ does, so the longest name that fits is taken.
    parts, names, known = label.split("+"), [], places(columns)
    while parts:
        heads = ["+".join(parts[:end]).strip() for end in range(len(parts), 0, -1)]
        if (name := next((head for head in heads if head in known), None)) is None:
            nearest = nearest_name(heads[-1], columns)
            raise InputError(
                f"column {cells.name!r} holds {label!r:.60} ({cells.first_row(code)}), but there "
                f"is no column {heads[-1]!r:.60}; "
                + (
                    f"did you mean {nearest!r}?"
                    if nearest
                    else 'write "a", "a+b", "none" or nothing'
                )
            )
        names.append(name)
        parts = parts[len(parts) - heads.index(name) :]
    return names
