"""Bayesian networks with fixed parameters, and their files."""

from imsetlp.networks.fixed.bif import read_bif, write_bif
from imsetlp.networks.fixed.discrete import DiscreteNetwork
from imsetlp.networks.fixed.gaussian import GaussianNetwork

__all__ = ["DiscreteNetwork", "GaussianNetwork", "read_bif", "write_bif"]
