"""Random networks and tables."""

import numpy as np
import pandas as pd

from imsetlp import DiscreteNetwork

RISK = {"age": [], "dose": [], "smokes": [], "ill": ["age", "dose", "smokes"]}
MIXED = {"a": [], "b": ["a"], "x": ["a"], "y": ["b", "x"], "z": ["x", "y"]}


def random_parents(random, size):
    order = [f"v{k}" for k in random.permutation(size)]
    return {name: [p for p in order[:k] if random.random() < 0.5] for k, name in enumerate(order)}


def random_discrete(random, size):
    parents = random_parents(random, size)
    states = {name: list("pqr")[: random.integers(2, 4)] for name in parents}
    tables = {
        name: random.dirichlet([1] * len(states[name]), [len(states[p]) for p in parents[name]])
        for name in parents
    }
    return DiscreteNetwork(parents, states, tables)


def with_blanks(frame, random, share):
    return frame.mask(random.random(frame.shape) < share)


def risk_rows(random, rows):
    """Two risk factors and a habit, which raise the log odds of an illness."""
    age, dose = random.normal(50, 10, rows), random.gamma(4, 1, rows)
    smokes = random.random(rows) < 0.4
    ill = random.logistic(size=rows) < 0.1 * (age - 50) + 0.6 * (dose - 4) + smokes
    labels = {"smokes": np.where(smokes, "yes", "no"), "ill": np.where(ill, "yes", "no")}
    return pd.DataFrame({"age": age, "dose": dose, **labels})


def joint_table(network):
    operands = []
    for name, parents in network.parents.items():
        operands += [network.tables[name], [network.names.index(m) for m in (*parents, name)]]
    return np.einsum(*operands, range(len(network.names)))


def gaussian_rows(random, rows, size):
    values = random.normal(size=(rows, size)) @ random.normal(size=(size, size))
    return pd.DataFrame(values + random.normal(size=size), columns=[f"v{k}" for k in range(size)])


def mixed_rows(random, rows):
    a = random.integers(2, size=rows)
    b = (a + (random.random(rows) < 0.3)) % 2
    x = random.normal(3 * a, 1)
    y = random.normal(1 + (2 - 3 * b) * x, 0.5 + b)
    labels = {"a": np.array(["no", "yes"])[a], "b": np.array(["high", "low"])[b]}
    return pd.DataFrame(labels | {"x": x, "y": y, "z": random.normal(x - y, 1)})
