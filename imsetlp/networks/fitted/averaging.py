"""Fitting each of a list of the best networks, to average over them."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from imsetlp.data import ReadingOptions
from imsetlp.errors import InputError, check_number
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import GraphSource
from imsetlp.networks.fitted.averaged import AveragedNetwork, normalised
from imsetlp.networks.fitted.fitting import fit
from imsetlp.networks.fitted.source import fitting_source
from imsetlp.scores.catalogue import Score


def average(
    data: object, result: GraphSource, *, score: Score = None, **reading: Unpack[ReadingOptions]
) -> AveragedNetwork:
    """Fit each of a result's best networks, and weigh it by its share of the list.

    Args:
        data: The table from which the result was learnt.
        result: A result of `learn` with `top` or `within`, or the file in which one was saved.
        score: As for `fit`. It sets the parameters' prior, and leaves the shares as they are.
        **reading: How to read the table, as for `fit`.

    >>> from imsetlp import learn
    >>> days = {"rain": ["n"] * 6 + ["y"] * 3, "wet": ["n"] * 5 + ["y"] * 4}
    >>> average(days, learn(days, top=2))
    <AveragedNetwork: 2 networks on 2 variables, 9 cases>
    """
    source = fitting_source(result)
    if not source.top:
        raise InputError("averaging needs a list of networks; learn with --top K (top=)")
    shares = _shares_in(source.top)
    table, criterion = source.read(data, score, reading)
    networks = tuple(fit(table, dag, score=criterion) for dag in shares)
    return AveragedNetwork(networks, normalised(np.log(list(shares.values()))))


def _shares_in(top: Sequence[Mapping[str, Any]]) -> dict[DAG, float]:
    """The networks whose share is not zero."""
    try:
        shares = {
            DAG(entry["parents"]): check_number("share", entry["share"], least=0) for entry in top
        }
    except (LookupError, TypeError, AttributeError):
        raise InputError("the result's list of networks is damaged") from None
    if not any(shares.values()):
        raise InputError("no network in the result's list has a share")
    return {dag: share for dag, share in shares.items() if share}
