"""The DAG of an equivalence class that suits parameters best."""

from imsetlp.graphs import DAG, Arrow, essential_graph
from imsetlp.graphs.essential import extended
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.orienting import known_arrows
from imsetlp.networks.fitted.design import States


def categories_first(dag: DAG, states: States, constraints: Constraints | None = None) -> DAG:
    """An equivalent DAG whose arrows lead from categories to measurements wherever they can.

    Each group then has its own mean and spread. The DAG obeys `constraints`, as `dag` must.

    >>> categories_first(DAG({"kg": [], "animal": ["kg"]}), {"animal": ["cow", "mouse"]}).arrows
    (('animal', 'kg'),)
    """
    wanted = [
        (a, b) if a in states else (b, a) for a, b in dag.arrows if (a in states) != (b in states)
    ]
    if set(wanted) <= set(dag.arrows):
        return dag
    settled = known_arrows(dag, constraints) if constraints else []
    # A logistic family suits two states better than many, so those with many choose first.
    for arrow in sorted(wanted, key=lambda arrow: -len(states[arrow[0]])):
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
