"""Networks drawn at random, as ground truth for experiments."""

import numpy as np

from imsetlp.data.table import MOST_COLUMNS, MOST_STATES
from imsetlp.errors import InputError, check_choice, check_number, check_whole
from imsetlp.graphs import DAG
from imsetlp.networks.fixed.discrete import DiscreteNetwork
from imsetlp.networks.fixed.gaussian import GaussianNetwork

_MOST_PROBABILITIES = 10_000_000


def random_network(
    variables: int,
    *,
    arrows: int | None = None,
    max_parents: int = 3,
    kind: str = "discrete",
    states: int = 2,
    concentration: float = 0.5,
    seed: int = 0,
) -> DiscreteNetwork | GaussianNetwork:
    """A network over X1, X2, …, whose names say nothing about their order in it.

    Args:
        arrows: How many. By default one and a half for each variable, if there is room.
        kind: "discrete": each distribution over the `states` is drawn from a symmetric Dirichlet
            with this `concentration`. "gaussian": each coefficient is ±0.5 to ±1.5, and each
            residual variance 0.5 to 1.5.

    >>> random_network(10, arrows=12, states=3, seed=1)
    <DiscreteNetwork: 10 variables, 12 arrows>
    """
    check_choice("kind", kind, ("discrete", "gaussian"))
    random = np.random.default_rng(check_whole("seed", seed, least=0))
    dag = _random_dag(variables, arrows, check_whole("max_parents", max_parents, least=0), random)
    if kind == "gaussian":
        return _gaussian(dag, random)
    states = check_whole("states", states, least=2)
    return _discrete(dag, states, check_number("concentration", concentration, above=0), random)


def _random_dag(n: int, arrows: int | None, max_parents: int, random: np.random.Generator) -> DAG:
    """Each arrow goes to a random free place for a parent, from a variable earlier in an order."""
    if check_whole("variables", n, least=1) > MOST_COLUMNS:
        raise InputError(f"variables must be at most {MOST_COLUMNS:,}, not {n:,}")
    room = np.minimum(np.arange(n), min(max_parents, n))
    most = int(room.sum())
    arrows = min(3 * n // 2, most) if arrows is None else check_whole("arrows", arrows, least=0)
    if arrows > most:
        raise InputError(
            f"{n} variables with at most {max_parents} parents have room for {most} arrows, "
            f"not {arrows}"
        )
    order = [f"X{number + 1}" for number in random.permutation(n)]
    counts = random.multivariate_hypergeometric(room, arrows)
    return DAG(
        {
            name: [order[earlier] for earlier in random.choice(place, counts[place], replace=False)]
            for place, name in enumerate(order)
        }
    )


def _discrete(
    dag: DAG, states: int, concentration: float, random: np.random.Generator
) -> DiscreteNetwork:
    size = sum(states ** (1 + len(parents)) for parents in dag.parents.values())
    if states > MOST_STATES or size > _MOST_PROBABILITIES:
        raise InputError(
            f"the network would have over {MOST_STATES:,} states or {_MOST_PROBABILITIES:,} "
            "probabilities; lower states or max_parents"
        )
    tables = {
        name: random.dirichlet([concentration] * states, [states] * len(parents))
        for name, parents in dag.parents.items()
    }
    labels = [f"s{state}" for state in range(states)]
    return DiscreteNetwork(dag.parents, dict.fromkeys(dag.names, labels), tables)


def _gaussian(dag: DAG, random: np.random.Generator) -> GaussianNetwork:
    coefficients = {
        name: {parent: random.choice([-1, 1]) * random.uniform(0.5, 1.5) for parent in parents}
        for name, parents in dag.parents.items()
    }
    variances = {name: random.uniform(0.5, 1.5) for name in dag.names}
    return GaussianNetwork(dag.parents, dict.fromkeys(dag.names, 0.0), coefficients, variances)
