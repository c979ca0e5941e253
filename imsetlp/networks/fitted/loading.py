"""Any file that holds a network with parameters."""

import os
from pathlib import Path
from typing import Any

from imsetlp.data.files import extension
from imsetlp.formats import AVERAGED_NETWORK, FITTED_NETWORK, load_json
from imsetlp.networks.fitted.averaged import AveragedNetwork
from imsetlp.networks.fitted.network import FittedNetwork
from imsetlp.networks.fixed import DiscreteNetwork, GaussianNetwork, files

AnyFitted = FittedNetwork | AveragedNetwork


def read_network(path: str | os.PathLike[str]) -> DiscreteNetwork | GaussianNetwork | AnyFitted:
    if extension(Path(path)) in files.NETWORK_EXTENSIONS:
        return files.read_network(path)
    return load_json(path, _network_of, FITTED_NETWORK.noun)


def read_predictor(path: str | os.PathLike[str]) -> AnyFitted:
    """What `imsetlp fit` saved as JSON."""
    return load_json(path, _predictor_of, FITTED_NETWORK.noun)


def _network_of(record: Any) -> GaussianNetwork | AnyFitted:
    return GaussianNetwork.from_dict(record) if "cpds" in record else _predictor_of(record)


def _predictor_of(record: Any) -> AnyFitted:
    return (AveragedNetwork if AVERAGED_NETWORK.claims(record) else FittedNetwork).from_dict(record)
