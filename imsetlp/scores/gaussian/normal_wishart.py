"""The conjugate prior of a multivariate normal distribution."""

from dataclasses import dataclass

import numpy as np

from imsetlp.runtime.arrays import Floats
from imsetlp.scores.gaussian.moments import Moments


@dataclass(frozen=True, eq=False)
class NormalWishart:
    """The precision W is Wishart(alpha_w, scale⁻¹), and the mean normal with precision alpha_mu·W.

    `scale` is the matrix T of Geiger and Heckerman, and after an update their R.
    """

    alpha_mu: float
    alpha_w: float
    mean: Floats
    scale: Floats

    def given(self, moments: Moments) -> "NormalWishart":
        """The posterior after rows with these moments."""
        alpha_mu, offset = self.alpha_mu + moments.total, moments.mean - self.mean
        share = moments.total / alpha_mu
        scale = self.scale + moments.scatter + np.outer(offset, offset) * (self.alpha_mu * share)
        mean = self.mean + offset * share
        return NormalWishart(alpha_mu, self.alpha_w + moments.total, mean, scale)
