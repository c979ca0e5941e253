"""What `average` returns."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from imsetlp.data.files import extension
from imsetlp.errors import InputError
from imsetlp.formats import AVERAGED_NETWORK, load_json
from imsetlp.networks.fitted.network import FittedNetwork
from imsetlp.networks.fitted.predictor import Predictor
from imsetlp.networks.inference.drawing import generator
from imsetlp.networks.inference.mixture import Mixture
from imsetlp.networks.inference.rows import Rows
from imsetlp.runtime.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class AveragedNetwork(Predictor, Mixture):
    """Fitted networks on the same variables, of which one is true, each with its probability.

    The methods are those of `FittedNetwork`. Whatever they condition on, they first use it to
    weigh the networks anew.
    """

    networks: tuple[FittedNetwork, ...]
    log_weights: Floats

    @property
    def reading(self) -> dict[str, Any]:
        return self.networks[0].reading

    @property
    def weights(self) -> Floats:
        return np.exp(self.log_weights)

    @property
    def names(self) -> tuple[str, ...]:
        return self.networks[0].names

    @property
    def cases(self) -> float:
        return self.networks[0].cases

    def sample(self, rows: int, *, seed: int | None = None) -> pd.DataFrame:
        """Independent rows, each from a network drawn by weight. The same seed gives the same.

        A series comes whole from one network.
        """
        random = generator(rows, 3 * len(self.names), seed)
        if "lags" in self.reading:
            network = self.networks[random.choice(len(self.networks), p=self.weights)]
            return network.sample(rows, seed=int(random.integers(2**63)))
        counts = random.multinomial(rows, self.weights).tolist()
        parts = [
            network.sample(count, seed=int(random.integers(2**63)))
            for network, count in zip(self.networks, counts, strict=True)
            if count
        ]
        return pd.concat(parts).take(random.permutation(rows)).reset_index(drop=True)

    def log_of_each(self, rows: Rows) -> Floats:
        logs = np.full(len(rows), -np.inf)
        for network, log_weight in zip(self.networks, self.log_weights, strict=True):
            logs = np.logaddexp(logs, log_weight + network.log_of_each(rows))
        return logs

    def log_of_all(self, rows: Rows) -> float:
        return float(np.logaddexp.reduce(self._log_joints(rows)))

    def conditional(self, target: str, rows: Rows) -> Floats:
        """In each row a network counts by its weight times its probability of that row.

        The answers are mixed in one at a time, so that only two are ever in memory.
        """
        mix = _mix_means if target in self.states else _mix_moments
        mixture, log_total = None, np.full(len(rows), -np.inf)
        for network, log_weight in zip(self.networks, self.log_weights, strict=True):
            answer = network.conditional(target, rows)
            log_joint = log_weight + network.log_of_each(rows)
            log_total = np.logaddexp(log_total, log_joint)
            share = np.exp(log_joint - log_total)[:, None]
            mixture = answer if mixture is None else mix(mixture, answer, share)
        assert mixture is not None
        return mixture

    def after(self, rows: Rows) -> Self:
        networks = tuple(network.after(rows) for network in self.networks)
        return replace(self, networks=networks, log_weights=normalised(self._log_joints(rows)))

    def to_dict(self) -> dict[str, Any]:
        """The whole average in the plain types of JSON."""
        return {
            **AVERAGED_NETWORK.header(),
            "log_weights": self.log_weights.tolist(),
            "networks": [network.to_dict() for network in self.networks],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole average as JSON."""
        if extension(Path(path)) == ".bif":
            raise InputError(f"{path}: BIF holds one network; save an average as .json")
        self._save_json(path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "AveragedNetwork":
        """Read the JSON that `save` wrote."""
        return load_json(path, AveragedNetwork.from_dict, AVERAGED_NETWORK.noun)

    @staticmethod
    def from_dict(record: Mapping[str, Any]) -> "AveragedNetwork":
        AVERAGED_NETWORK.check(record)
        networks = tuple(map(FittedNetwork.from_dict, record["networks"]))
        log_weights = np.array(record["log_weights"], np.float64)
        sound = (
            log_weights.shape == (len(networks),)
            and np.isfinite(log_weights).all()
            and abs(np.logaddexp.reduce(log_weights)) < 1e-12
            and all(network.reading == networks[0].reading for network in networks)
        )
        if not sound:
            raise ValueError
        return AveragedNetwork(networks, log_weights)

    def __repr__(self) -> str:
        count = f"{len(self.networks):,} network{'s' * (len(self.networks) > 1)}"
        cases = round(self.cases, 1)
        return f"<AveragedNetwork: {count} on {len(self.names)} variables, {cases:,.15g} cases>"

    def _log_joints(self, rows: Rows) -> Floats:
        """ln P(network, rows), for each network."""
        complete = rows.present(self.names)
        whole, partial = rows.at(complete), rows.at(~complete)
        # Rows with blanks have no closed form in sequence, so each is taken as the next one.
        joints = [
            network.log_of_all(whole) + partial.weights @ network.log_of_each(partial)
            for network in self.networks
        ]
        return np.asarray(self.log_weights + joints)


def _mix_means(old: Floats, new: Floats, share: Floats) -> Floats:
    return np.asarray((1 - share) * old + share * new)


def _mix_moments(old: Floats, new: Floats, share: Floats) -> Floats:
    """Columns of means and standard deviations. The gap between the means adds to the variance."""
    mean = _mix_means(old[:, :1], new[:, :1], share)
    within = _mix_means(old[:, 1:] ** 2, new[:, 1:] ** 2, share)
    between = share * (1 - share) * (old[:, :1] - new[:, :1]) ** 2
    return np.hstack([mean, np.sqrt(within + between)])


def normalised(log_weights: Floats) -> Floats:
    shifted = log_weights - log_weights.max()
    return np.asarray(shifted - np.logaddexp.reduce(shifted))
