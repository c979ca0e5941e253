"""To and from pyAgrum."""

import math
from typing import Any

from imsetlp.data.labels import label_of
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.interop.conversions import Model, model_of
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.interop.objects import check_library
from imsetlp.networks.fixed import DiscreteNetwork, GaussianNetwork
from imsetlp.runtime.extras import needing


def to_pyagrum(network: GraphSource) -> Any:
    """A `BayesNet` or a `clg.CLG`; for a graph, a `DAG` with named nodes.

    >>> network = DiscreteNetwork({"rain": []}, {"rain": ["yes", "no"]}, {"rain": [0.25, 0.75]})
    >>> net = to_pyagrum(network)
    >>> net.variable("rain").labels()
    ('yes', 'no')
    """
    model = model_of(network, "pyAgrum")
    with needing("interop"):
        if isinstance(model, DAG):
            return _named_dag(model)
        return _bayes_net(model) if isinstance(model, DiscreteNetwork) else _clg(model)


def from_pyagrum(model: Any) -> Model:
    """A `DiscreteNetwork` of a `BayesNet`, a `GaussianNetwork` of a `CLG`, or a graph's DAG.

    >>> from_pyagrum(to_pyagrum("[A][B|A]"))
    DAG({'A': (), 'B': ('A',)})
    """
    check_library(model, "pyagrum")
    dag = read_graph(model)
    if not hasattr(model, "variable"):
        return dag
    node = {label_of(model.variable(node).name()): node for node in model.nodes()}
    if hasattr(model, "coefArc"):
        return GaussianNetwork(
            dag.parents,
            {name: model.variable(node[name]).mu() for name in node},
            {v: {p: model.coefArc(node[p], node[v]) for p in dag.parents[v]} for v in node},
            {name: model.variable(node[name]).sigma() ** 2 for name in node},
        )
    if not hasattr(model, "cpt") or hasattr(model, "utility"):
        raise InputError(f"a {type(model).__name__} is no Bayesian network")
    # The axes of a table's array run against its names, of which the first is the child's.
    tables = {name: model.cpt(node[name]) for name in node}
    return DiscreteNetwork(
        {name: [label_of(p) for p in table.names[:0:-1]] for name, table in tables.items()},
        {name: map(label_of, model.variable(node[name]).labels()) for name in node},
        {name: _cells_of(table) for name, table in tables.items()},
    )


def _cells_of(table: Any) -> Any:
    """A noisy-OR or an aggregator stores no cells, so its own `toarray()` leaves them unfilled."""
    import pyagrum

    dense = pyagrum.Tensor()
    for variable in table.variablesSequence():
        dense.add(variable)
    return dense.fillWith(table).toarray()


def _named_dag(dag: DAG) -> Any:
    import pyagrum

    converted = pyagrum.DAG()
    node = {name: converted.addNode() for name in dag.names}
    for name in dag.names:
        converted.setName(node[name], name)
    for tail, head in dag.arrows:
        converted.addArc(node[tail], node[head])
    return converted


def _bayes_net(network: DiscreteNetwork) -> Any:
    import pyagrum

    converted = pyagrum.BayesNet()
    for name, states in network.states.items():
        converted.add(pyagrum.LabelizedVariable(name, "", list(states)))
    for name, parents in network.parents.items():
        # The parent that is added last changes slowest.
        for parent in reversed(parents):
            converted.addArc(parent, name)
        converted.cpt(name).fillWith(network.tables[name].ravel().tolist())
    return converted


def _clg(network: GaussianNetwork) -> Any:
    from pyagrum import clg

    converted = clg.CLG()
    for name, variance in network.variances.items():
        converted.add(clg.GaussianVariable(name, network.intercepts[name], math.sqrt(variance)))
    for name, slopes in network.coefficients.items():
        for parent, slope in slopes.items():
            # It refuses a slope of 0; the nearest float keeps the arrow and changes nothing.
            converted.addArc(parent, name, slope or math.ulp(0))
    return converted
