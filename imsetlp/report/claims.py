"""What a result claims, in words. Every report takes its verdict from here."""

from imsetlp.report.words import counted
from imsetlp.result_parts import Proof, Settings, Status

LISTED_SETS = "the listed parent sets"

_ENDINGS: dict[Status, str] = {
    "heuristic": "A heuristic's network",
    "gap_limit": "Stopped at the gap limit",
    "time_limit": "Stopped at the time limit",
    "memory_limit": "Stopped for lack of memory",
    "interrupted": "Interrupted",
}
_NEXT_STEPS: dict[Status, str] = {
    "unproven": "To go further, give it longer with --time-limit, or name a limit with "
    "--max-parents.",
    "heuristic": "For a proof, leave out --method.",
    "gap_limit": "For a full proof, leave out --gap.",
    "time_limit": "To go further, raise --time-limit.",
    "memory_limit": "For a proof in less memory, name a lower limit with --max-parents.",
    "interrupted": "To go on from this network, give the saved result as --start.",
}


def proof_of(
    status: Status,
    settings: Settings,
    *,
    listed: bool = False,
    max_parents: int | None = None,
    next_step: str | None = None,
) -> Proof:
    """What a search that ended with this status has proved.

    Args:
        listed: Whether the scores came from a file, which lists only some parent sets.
        max_parents: The largest limit within which no network scores more, if one is known.
        next_step: A sentence to stand in place of the usual advice for the status.

    >>> proof_of("unproven", Settings(score=None, max_parents=None), max_parents=4).statement
    'no network with at most 4 parents scores more'
    """
    given = ", given the knowledge" if settings.knowledge else ""
    if status == "optimal":
        scope = networks_within(settings.max_parents)
        if listed:
            scope = LISTED_SETS + ("" if settings.max_parents is None else f", in {scope}")
        return Proof(statement=f"optimal among {scope}{given}", max_parents=None, next_step=None)
    if max_parents is None:
        rival = _network_within(settings.max_parents, listed)
        statement = f"not proven optimal, so another {rival} may score more{given}"
    else:
        statement = f"no {_network_within(max_parents, listed)} scores more{given}"
    advice = next_step or _NEXT_STEPS[status]
    return Proof(statement=statement, max_parents=max_parents, next_step=advice)


def networks_within(max_parents: int | None) -> str:
    """The networks that a parent limit allows, as a phrase to follow "among"."""
    if max_parents is None:
        return "all networks"
    return f"networks with at most {counted(max_parents, 'parent')}"


def _network_within(max_parents: int | None, listed: bool) -> str:
    network = f"network of {LISTED_SETS}" if listed else "network"
    if max_parents is None:
        return network
    return f"{network} with at most {counted(max_parents, 'parent')}"


def verdict(status: Status, proof: Proof) -> str:
    """The first line of every report."""
    claim = proof.statement if proof.max_parents is None else f"unproven, but {proof.statement}"
    return f"{_ENDINGS[status]}: {claim}." if status in _ENDINGS else f"This network is {claim}."
