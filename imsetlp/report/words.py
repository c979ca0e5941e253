"""Names, counts and tables, as every text writes them."""

from collections.abc import Iterable, Sequence

from imsetlp.names import in_order


def shown(name: str) -> str:
    """A name as it is, or quoted where it could be taken for something else."""
    marks = (",", "  ", "<-", "->", "--")
    return name if name.isprintable() and not any(mark in name for mark in marks) else repr(name)


def listing(names: Iterable[str]) -> str:
    return ", ".join(map(shown, names))


def with_parents(child: str, parents: Sequence[str], mark: str = "<-") -> str:
    return f"{shown(child)} {mark} {listing(parents)}" if parents else shown(child)


def link(tail: str, head: str, directed: bool) -> str:
    ends = map(shown, (tail, head) if directed else in_order((tail, head)))
    return (" -> " if directed else " -- ").join(ends)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def padded(rows: Sequence[Sequence[str]], alignment: str) -> list[list[str]]:
    """Cells of equal width down each column. `alignment` has "l" or "r" for each, as in LaTeX."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        [
            cell.rjust(width) if side == "r" else cell.ljust(width)
            for cell, width, side in zip(row, widths, alignment, strict=True)
        ]
        for row in rows
    ]


def aligned(rows: Sequence[Sequence[str]], alignment: str, indent: str = "  ") -> list[str]:
    """The lines of a table on the screen."""
    return [(indent + "  ".join(cells)).rstrip() for cells in padded(rows, alignment)]
