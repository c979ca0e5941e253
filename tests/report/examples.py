"""Results and sketches that the tests of the outputs share."""

import random
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

import imsetlp
from imsetlp.report.sketch import Edge, Sketch

GARDEN = Path(__file__).parents[2] / "examples" / "garden.csv"
AWKWARD = (
    'say "hi"',
    "it's",
    "<script>alert(1)</script>",
    "<img src=x.png>",
    "a &lt; b & c",
    "$x^2$ and $\\frac$",
    "C:\\new\\",
    "\\N",
    "=1+1",
    "two\nlines",
    "a,b;c",
    "]]>",
    "Größe",
    "θερμοκρασία",
    "温度",
    "node",
)


def chain(names):
    return Sketch(tuple(names), tuple(map(Edge, names[:-1], names[1:])))


def random_sketch(seed, n, density):
    """Any kinds and directions, so with cycles."""
    chance = random.Random(seed)
    names = tuple(f"{'x' * chance.choice([0, 3, 12, 40])}{v}" for v in range(n))
    kinds = ["compelled", "knowledge", "criterion", "open"]
    edges = tuple(
        Edge(*chance.sample(pair, 2), chance.choice(kinds), chance.random())
        for pair in combinations(names, 2)
        if chance.random() < density
    )
    return Sketch(names, edges, "frequency")


def awkward_table():
    """A chain of the awkward names, which serve as states too."""
    flips = np.random.default_rng(0).random((len(AWKWARD), 200)) < 0.15
    columns = flips.cumsum(axis=0) % 2
    return {
        name: np.array([name, "plain"])[codes] for name, codes in zip(AWKWARD, columns, strict=True)
    }


def learnt(data, **reading):
    return imsetlp.learn(data, max_parents=2, **reading)


def with_every_part(result):
    """The result with made-up figures under each optional key."""
    (first, second), *_ = arrows = result.dag.arrows
    fewer = result.parents | {second: [p for p in result.parents[second] if p != first]}
    score, pairs = result.score, permutations(result.parents, 2)
    parts = {
        "settings": result.settings | {"knowledge": {"require": [[first, "->", second]]}},
        "history": [
            {"seconds": 0.1, "score": score - 40, "bound": None},
            {"seconds": 0.3, "score": score - 5, "bound": score + 30},
            {"seconds": 0.5, "score": score, "bound": score + 8},
            {"seconds": 0.9, "score": score, "bound": score},
        ],
        "knowledge_cost": 1.25,
        "margins": [
            {
                "from": a,
                "to": b,
                "compelled": True,
                "adjacency": 3.0**k if k else None,
                "direction": 0.5,
            }
            for k, (a, b) in enumerate(arrows)
        ],
        "top": [
            {
                "score": score,
                "parents": result.parents,
                "bayes_factor": 1.0,
                "log_bayes_factor": 0.0,
                "share": 0.75,
            },
            {
                "score": score - 1.1,
                "parents": fewer,
                "bayes_factor": 0.33,
                "log_bayes_factor": -1.1,
                "share": 0.25,
            },
        ],
        "ranking": {
            "of": "equivalence classes",
            "complete": True,
            "cap": 2,
            "edge_shares": [
                {
                    "from": first,
                    "to": second,
                    "share": 0.75,
                    "directed": True,
                    "forward": 0.75,
                    "backward": 0.0,
                }
            ],
        },
        "posterior": {
            "arrows": [
                {"from": a, "to": b, "probability": 0.875 * ((a, b) in arrows)} for a, b in pairs
            ],
            "optimal_class": 0.625,
            "optimal_class_size": 4,
            "log_evidence": score - 9,
        },
    }
    loaded = imsetlp.Result.from_dict(result.to_dict() | parts)
    return replace(loaded, table=result.table)
