"""What it costs to score every family up to a parent limit, and whether that fits in memory."""

import math
from typing import Literal

from imsetlp.data import Table
from imsetlp.errors import InputError, check_whole
from imsetlp.runtime.memory import fits_in_memory, in_units
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.subsets import count_subsets

ParentLimit = int | Literal["auto", "none"] | None

_SECONDS_A_PARENT = 2e-9  # of each family, to find out whether it is dominated
_COUNTLESS = 10**18


def asked_limit(max_parents: object) -> int | Literal["auto"] | None:
    if isinstance(max_parents, str | None) and max_parents in (None, "none", "auto"):
        return "auto" if max_parents == "auto" else None
    try:
        return check_whole("max_parents", max_parents, least=0)
    except InputError:
        raise InputError(
            f"max_parents must be auto, none or a whole number from 0, not {max_parents!r}"
        ) from None


def scoring_seconds(table: Table, criterion: Criterion, limit: int) -> float:
    """For scoring and pruning on one thread, on the fixed scale."""
    n = len(table.columns)
    if math.comb(n - 1, min(limit, (n - 1) // 2)) > _COUNTLESS:
        return math.inf
    pruning = _SECONDS_A_PARENT * (1 + limit) * count_families(n, limit)
    return criterion.predicted_seconds(table, limit) + pruning


def scores_fit(n: int, limit: int, threads: int, numbers: int) -> bool:
    """Whether there is room for so many `numbers` for each set."""
    return fits_in_memory(_memory_needed(n, limit, threads, numbers))


def check_scores_fit(
    n: int, limit: int, threads: int, numbers: int = 1, as_sets: bool = False
) -> None:
    """Refuse a limit at which so many `numbers` for each set do not fit.

    `as_sets` words the advice for a data vector, which has a largest set and no parents.
    """
    fitting = 0
    while fitting < limit and scores_fit(n, fitting + 1, threads, numbers):
        fitting += 1
    if fitting < limit:
        asked = "no parent limit" if limit == n - 1 else f"up to {limit} parents"
        advice = f"--max-parents {fitting} (max_parents={fitting})"
        if as_sets:
            asked = f"sets of up to {limit + 1}"
            advice = f"--max-size {fitting + 1} (max_size={fitting + 1})"
        # Past this many parents the answer is off the scale anyway, and slow to add up.
        size = in_units(_memory_needed(n, min(limit, fitting + 64), threads, numbers))
        raise InputError(
            f"scoring {n} variables with {asked} needs {size} of memory, more than there is; "
            f"{advice} would fit"
        )


def count_families(n: int, limit: int) -> int:
    return n * count_subsets(n - 1, limit)


def _memory_needed(n: int, limit: int, threads: int, numbers: int) -> int:
    """Numbers for each set, and on each thread a score and a mark for one child's parent sets."""
    for_sets = 8 * numbers * count_subsets(n, limit + 1)
    return for_sets + 9 * min(n, threads) * count_subsets(n - 1, limit)
