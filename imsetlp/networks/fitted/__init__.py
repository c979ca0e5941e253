"""Posterior parameters, prediction and sampling."""

from imsetlp.networks.fitted.fitting import fit
from imsetlp.networks.fitted.network import FittedNetwork

__all__ = ["FittedNetwork", "fit"]
