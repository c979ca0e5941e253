"""Searches for good networks, with no proof."""

from typing import Literal, TypeAlias

Heuristic: TypeAlias = Literal["hc", "tabu", "ges", "order"]
