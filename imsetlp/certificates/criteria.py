"""A criterion with all of its prior, so that a certificate refers to no other file."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imsetlp.data import Table, read_table
from imsetlp.errors import InputError
from imsetlp.networks.fixed import DiscreteNetwork, read_bif
from imsetlp.scores.catalogue import criterion_from_settings
from imsetlp.scores.columns import categories, states_in, weights_of
from imsetlp.scores.criterion import Criterion, is_not_saved
from imsetlp.scores.discrete.potentials import LML
from imsetlp.scores.discrete.prior_network import BDe
from imsetlp.scores.gaussian.bge import BGe


def whole_record(criterion: Criterion, table: Table) -> dict[str, Any]:
    """The criterion's settings, with the contents of any network, table or matrix among them."""
    criterion = criterion.plain
    settings = criterion.settings()
    record = {key: value for key, value in settings.items() if not is_not_saved(value)}
    if isinstance(criterion, BDe):
        given = criterion.prior_network
        record["prior_network"] = _network(read_bif(given) if isinstance(given, Path) else given)
    elif isinstance(criterion, BGe) and record != settings:
        prior = criterion.normal_wishart(table)
        record["prior_mean"] = dict(zip(table.names, prior.mean.tolist(), strict=True))
        record["prior_scale"] = pd.DataFrame(prior.scale, table.names, table.names).to_dict()
    elif isinstance(criterion, LML) and criterion.cases is not None:
        record["cases"] = _cases(criterion.cases, criterion.case_weights)
    elif isinstance(criterion, LML) and record != settings:
        record["alpha"] = _cases(criterion.alpha, "alpha")
    return record


def criterion_of(record: dict[str, Any]) -> Criterion:
    """The inverse of `whole_record`."""
    settings = dict(record)
    for key, value in record.items():
        if isinstance(value, str) and key not in ("name", "case_weights", "description"):
            raise InputError(f"the criterion's {key!r:.40} must be given whole, not as a file")
        if key == "prior_network":
            settings[key] = DiscreteNetwork(**value)
        elif key in ("prior_scale", "prior_covariance"):
            settings[key] = pd.DataFrame(value, dtype=np.float64)
        elif key in ("alpha", "cases") and isinstance(value, dict):
            settings[key] = _frame(**value)
    return criterion_from_settings(settings)


def _network(network: DiscreteNetwork) -> dict[str, Any]:
    tables = {name: table.tolist() for name, table in network.tables.items()}
    return {"parents": network.parents, "states": network.states, "tables": tables}


def _cases(given: object, weights: str | None) -> dict[str, Any]:
    table = read_table(given, "discrete", weights=weights, weighting="counts")
    return {
        "states": states_in(table),
        "codes": {column.name: column.codes.tolist() for column in categories(table)},
        "weights": {} if weights is None else {weights: weights_of(table).tolist()},
    }


def _frame(states: dict[str, Any], codes: dict[str, Any], weights: dict[str, Any]) -> pd.DataFrame:
    columns = {name: pd.Categorical.from_codes(codes[name], own) for name, own in states.items()}
    return pd.DataFrame({**columns, **{name: np.array(own) for name, own in weights.items()}})
