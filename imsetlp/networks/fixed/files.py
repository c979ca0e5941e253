"""Reading and writing a discrete network in the format that a file's extension names."""

import os
from collections.abc import Iterable, Mapping

from imsetlp.networks.fixed.bif import read_bif, spellings, write_bif
from imsetlp.networks.fixed.discrete import DiscreteNetwork

NETWORK_EXTENSIONS: tuple[str, ...] = (".bif",)


def read_network(path: str | os.PathLike[str]) -> DiscreteNetwork:
    """Read a discrete network from another program's file, which may be compressed."""
    return read_bif(path)


def write_network(
    network: DiscreteNetwork, path: str | os.PathLike[str], *, rename: bool = False
) -> None:
    """Write a discrete network in the format that the extension names."""
    write_bif(network, path, rename=rename)


def check_names(
    states: Mapping[str, Iterable[str]], path: str | os.PathLike[str], *, rename: bool = False
) -> None:
    """Refuse, before any work, the names and states that `write_network` would refuse."""
    spellings(states, rename)
