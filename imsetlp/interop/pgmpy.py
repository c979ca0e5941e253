"""To and from pgmpy."""

import math
from typing import Any

import numpy as np

from imsetlp.data.labels import label_of
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.interop.conversions import Model, filled, model_of
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.interop.objects import check_library
from imsetlp.networks.fixed import DiscreteNetwork, GaussianNetwork
from imsetlp.runtime.extras import needing


def to_pgmpy(network: GraphSource) -> Any:
    """A `DiscreteBayesianNetwork` or a `LinearGaussianBayesianNetwork`; for a graph, a `DAG`.

    >>> network = DiscreteNetwork({"rain": []}, {"rain": ["yes", "no"]}, {"rain": [0.25, 0.75]})
    >>> to_pgmpy(network).states
    {'rain': ['yes', 'no']}
    """
    model = model_of(network, "pgmpy")
    with needing("interop"):
        from pgmpy import base, models
    if isinstance(model, DAG):
        return filled(base.DAG(), model)
    if isinstance(model, DiscreteNetwork):
        converted = filled(models.DiscreteBayesianNetwork(), model.dag)
        converted.add_cpds(*(_table(model, name) for name in model.names))
    else:
        converted = filled(models.LinearGaussianBayesianNetwork(), model.dag)
        converted.add_cpds(*(_regression(model, name) for name in model.names))
    return converted


def from_pgmpy(model: Any) -> Model:
    """A `DiscreteNetwork` or a `GaussianNetwork`; for a model with no CPDs, a DAG.

    >>> from_pgmpy(to_pgmpy("[A][B|A]"))
    DAG({'A': (), 'B': ('A',)})
    """
    check_library(model, "pgmpy")
    dag = read_graph(model)
    if not (cpds := {label_of(cpd.variable): cpd for cpd in getattr(model, "cpds", ())}):
        return dag
    parents = {name: [label_of(v) for v in cpd.variables[1:]] for name, cpd in cpds.items()}
    for name in dag.names:
        if name not in cpds or set(parents[name]) != set(dag.parents[name]):
            raise InputError(f"the model has no CPD of {name!r} given its parents in the graph")
    if all(hasattr(cpd, "beta") for cpd in cpds.values()):
        return GaussianNetwork(
            parents,
            {name: cpd.beta[0] for name, cpd in cpds.items()},
            {v: dict(zip(parents[v], cpd.beta[1:], strict=True)) for v, cpd in cpds.items()},
            {name: cpd.std**2 for name, cpd in cpds.items()},
        )
    if not all(hasattr(cpd, "state_names") for cpd in cpds.values()):
        raise InputError("only tabular and linear Gaussian CPDs convert; read_graph gives the DAG")
    return DiscreteNetwork(
        parents,
        {name: _agreed_states(cpd, cpds) for name, cpd in cpds.items()},
        {name: np.moveaxis(np.asarray(cpd.values), 0, -1) for name, cpd in cpds.items()},
    )


def _table(network: DiscreteNetwork, name: str) -> Any:
    from pgmpy.factors.discrete import TabularCPD

    parents, table = list(network.parents[name]), network.tables[name]
    return TabularCPD(
        name,
        table.shape[-1],
        table.reshape(-1, table.shape[-1]).T.copy(),
        evidence=parents,
        evidence_card=table.shape[:-1],
        state_names={member: list(network.states[member]) for member in (name, *parents)},
    )


def _regression(network: GaussianNetwork, name: str) -> Any:
    from pgmpy.factors.continuous import LinearGaussianCPD

    slopes = network.coefficients[name]
    beta = [network.intercepts[name], *slopes.values()]
    return LinearGaussianCPD(name, beta, math.sqrt(network.variances[name]), list(slopes))


def _agreed_states(cpd: Any, cpds: dict[str, Any]) -> list[str]:
    """The variable's states, provided that its CPD lists each parent's as the parent does."""
    for parent in cpd.variables[1:]:
        if list(cpd.state_names[parent]) != list(cpds[label_of(parent)].state_names[parent]):
            raise InputError(
                f"the CPDs of {cpd.variable!r} and {parent!r} list different states of {parent!r}"
            )
    return [label_of(state) for state in cpd.state_names[cpd.variable]]
