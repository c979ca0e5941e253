"""Fitting a graph's parameters, from top to bottom."""

from typing import Unpack

from imsetlp.data import ReadingOptions
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import GraphSource
from imsetlp.networks.fitted.cases import Cases
from imsetlp.networks.fitted.network import FittedNetwork
from imsetlp.networks.fitted.priors import network_before_data
from imsetlp.networks.fitted.source import fitting_source
from imsetlp.scores.catalogue import Score
from imsetlp.scores.columns import check_names


def fit(
    data: object, graph: GraphSource, *, score: Score = None, **reading: Unpack[ReadingOptions]
) -> FittedNetwork:
    """The posterior distribution of a graph's parameters.

    Args:
        data: A table, in any form that `learn` takes.
        graph: Anything that `read_graph` takes. A result, saved or not, also gives the defaults:
            its criterion, and the way in which its table was read.
        score: The criterion whose prior to use. One that has none gives a weak prior.
        **reading: How to read the table: `na`, `missing`, `weights` and the others.

    >>> network = fit({"rain": ["y", "n", "n"], "wet": ["y", "n", "y"]}, {"rain": [], "wet": []})
    >>> network.table("rain")["probability"].to_dict()
    {'n': 0.625, 'y': 0.375}
    """
    source = fitting_source(graph)
    dag = DAG(source.parents)
    table, criterion = source.read(data, score, reading)
    check_names(table, dag)
    cases = Cases(table)
    return network_before_data(cases, dag, criterion).after(cases)
