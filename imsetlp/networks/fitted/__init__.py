"""Networks with posterior parameters: fitting, prediction, sampling, and filling in blanks."""

from imsetlp.networks.fitted.averaged import AveragedNetwork
from imsetlp.networks.fitted.fitting import average, fit
from imsetlp.networks.fitted.network import FittedNetwork

__all__ = ["AveragedNetwork", "FittedNetwork", "average", "fit"]
