"""Bayesian networks with fixed parameters, and their files."""

from imsetlp.networks.fixed.discrete import DiscreteNetwork
from imsetlp.networks.fixed.files import read_bif, read_network, write_bif, write_network
from imsetlp.networks.fixed.gaussian import GaussianNetwork

__all__ = [
    "DiscreteNetwork",
    "GaussianNetwork",
    "read_bif",
    "read_network",
    "write_bif",
    "write_network",
]
