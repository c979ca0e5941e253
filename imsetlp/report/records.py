"""The saved form of a result, or of anything else that is reported."""

import json
from typing import Any

Record = dict[str, Any]


def json_text(record: Record | list[Record]) -> str:
    return json.dumps(record, indent=2, allow_nan=False)


def is_score_equivalent(result: Record) -> bool:
    return bool((result["settings"]["score"] or {}).get("score_equivalent", True))


def forbids_arrows(result: Record) -> bool:
    """Whether its criterion allows no arrow from a continuous variable to a discrete one."""
    return "forbidden_arrows" in (result["settings"]["score"] or {})


def lists_parent_sets(result: Record) -> bool:
    """Whether it came from a file of local scores, and so knows of no other parent sets."""
    return "parent_sets" in result["data"]
