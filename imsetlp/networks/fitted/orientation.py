"""The DAG of an equivalence class that suits parameters best."""

from collections.abc import Iterable

import numpy as np

from imsetlp.graphs import DAG, Arrow, essential_graph
from imsetlp.graphs.essential import extended
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.orienting import known_arrows
from imsetlp.networks.fitted.priors import Priors
from imsetlp.networks.inference.component import Component
from imsetlp.networks.inference.families import States
from imsetlp.networks.inference.rows import Rows

# An outcome has few states. With more, a logistic family is seldom the better model.
_MOST_OUTCOME_STATES = 8
# The log-likelihood by which a logistic family must win, on at most this many rows. Where the
# groups are normal, it wins by about 1 by chance.
_LEAST_GAIN, _MOST_ROWS = 3.0, 20_000


def categories_first(dag: DAG, states: States, constraints: Constraints | None = None) -> DAG:
    """An equivalent DAG whose arrows lead from categories to measurements wherever they can.

    Each group then has its own mean and spread. The DAG obeys `constraints`, as `dag` must.

    >>> categories_first(DAG({"kg": [], "animal": ["kg"]}), {"animal": ["cow", "mouse"]}).arrows
    (('animal', 'kg'),)
    """
    return _with_arrows(_from_categories(dag, states), dag, constraints)


def best_member(
    dag: DAG,
    priors: Priors,
    rows: Rows,
    constraints: Constraints | None,
    open_edges: Iterable[Arrow],
) -> DAG:
    """As `categories_first`, but for the categories that a logistic family predicts clearly better.

    Those are outcomes of skewed measurements, which a normal distribution for each group misjudges.
    Only the `open_edges` are turned.
    """
    states, turned = priors.states, list[Arrow]()
    is_open, preferred = set(map(frozenset, open_edges)), _from_categories(dag, states)
    fixed = [arrow for arrow in dag.arrows if frozenset(arrow) not in is_open]
    dag = _with_arrows(preferred, dag, constraints, fixed)
    for name in (name for name in states if len(states[name]) <= _MOST_OUTCOME_STATES):
        if not (inward := [(child, name) for child in dag.children[name] if child not in states]):
            continue
        other = _with_arrows([*turned, *inward, *preferred], dag, constraints, fixed)
        if set(inward).isdisjoint(other.arrows):
            continue
        before, after = (_log_likelihood(name, own, priors, rows) for own in (dag, other))
        if after > before + _LEAST_GAIN:
            dag, turned = other, [*turned, *inward]
    return dag


def _log_likelihood(name: str, dag: DAG, priors: Priors, rows: Rows) -> float:
    """That of a category given its Markov blanket, which is the same in all equivalent DAGs."""
    scopes = {child: dag.parents[child] for child in (name, *dag.children[name])}
    blanket = set(scopes).union(*scopes.values())
    complete = np.flatnonzero(rows.present(blanket) & (rows.weights > 0))
    if not len(complete):
        return 0.0
    rows = rows.at(complete[:: 1 + len(complete) // _MOST_ROWS], sorted(blanket))
    families = [priors.posterior(child, parents, rows) for child, parents in scopes.items()]
    logs = Component(families, [name], priors.states).log_table(rows, [name])
    seen = logs[np.arange(len(rows)), rows.columns[name]]
    return float(rows.weights @ (seen - np.logaddexp.reduce(logs, axis=1)))


def _from_categories(dag: DAG, states: States) -> list[Arrow]:
    """Each edge between the two kinds, as an arrow from its category.

    A logistic family suits two states better than many, so those with many come first.
    """
    mixed = [(a, b) for a, b in dag.arrows if (a in states) != (b in states)]
    arrows = [(a, b) if a in states else (b, a) for a, b in mixed]
    return sorted(arrows, key=lambda arrow: -len(states[arrow[0]]))


def _with_arrows(
    wanted: list[Arrow], dag: DAG, constraints: Constraints | None, fixed: Iterable[Arrow] = ()
) -> DAG:
    """An equivalent DAG with the `fixed` arrows, and each wanted one that the earlier allow."""
    if set(wanted) <= set(dag.arrows):
        return dag
    settled = [*fixed, *(known_arrows(dag, constraints) if constraints else [])]
    for arrow in wanted:
        member = dag if arrow in dag.arrows else _member_with(arrow, dag, settled)
        if member and not (constraints and constraints.breach(member)):
            dag, settled = member, [*settled, arrow]
    return dag


def _member_with(arrow: Arrow, dag: DAG, settled: list[Arrow]) -> DAG | None:
    """An equivalent DAG with this arrow and the settled ones, if there is one."""
    graph = essential_graph(dag, settled)
    edges = [edge for edge in graph.edges if set(edge) != set(arrow)]
    if len(edges) == len(graph.edges):
        return None
    parents: dict[str, list[str]] = {name: [] for name in dag.names}
    for tail, head in [*graph.arrows, arrow]:
        parents[head].append(tail)
    # Meek's rules are complete, so an edge that they leave open can point either way.
    return extended(DAG(parents), edges)
