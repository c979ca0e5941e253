"""Random knowledge, and a slow, obvious reading of it."""

import functools
import itertools
import random

import pytest

from imsetlp import Knowledge
from imsetlp.scores.families import LocalScores
from imsetlp.scores.jkl import format_jkl
from tests.enumeration import all_dags, named
from tests.problems import families_from, random_scores, random_table, slow_bdeu

KINDS = ("+->", "+--", "+~>", "-->", "---", "-~>", "tiers", "roots", "leaves", "limits")


def names_of(n):
    return [f"X{v}" for v in range(n)]


def random_knowledge(seed, n, kinds=KINDS, count=3):
    rng, names = random.Random(seed), names_of(n)
    stated = {"require": [], "forbid": [], "roots": [], "leaves": [], "max_parents": {}}
    for kind in rng.choices(kinds, k=count):
        one, other = rng.sample(names, 2)
        if kind == "tiers":
            some = rng.sample(names, n - 1)
            stated["tiers"] = [some[:1], some[1:-1], some[-1:]]
        elif kind == "allow":
            pairs = rng.sample(list(itertools.permutations(names, 2)), n + 1)
            stated["allow"] = [(tail, rng.choice(["--", "->"]), head) for tail, head in pairs]
        elif kind == "limits":
            stated["max_parents"][one] = rng.choice([0, 1, 1, 2])
        elif kind in stated:
            stated[kind].append(one)
        else:
            stated["require" if kind[0] == "+" else "forbid"].append(f"{one}{kind[1:]}{other}")
    return Knowledge(**stated)


def holds(link, parents):
    tail, kind, head = link
    if kind == "~>":
        return any(p == tail or holds((tail, kind, p), parents) for p in parents[head])
    return tail in parents[head] or (kind == "--" and head in parents[tail])


def is_allowed(tail, head, knowledge):
    forms = {(tail, "->", head), (tail, "--", head), (head, "--", tail)}
    return knowledge.allow is None or not forms.isdisjoint(knowledge.allow + knowledge.require)


def obeys(parents, knowledge):
    backwards = itertools.combinations(knowledge.tiers, 2)
    return (
        all(holds(link, parents) for link in knowledge.require)
        and not any(holds(link, parents) for link in knowledge.forbid)
        and not any(set(parents[v]) & set(late) for early, late in backwards for v in early)
        and all(is_allowed(p, v, knowledge) for v, own in parents.items() for p in own)
        and not any(parents[root] for root in knowledge.roots)
        and not any(leaf in own for leaf in knowledge.leaves for own in parents.values())
        and all(len(parents[v]) <= limit for v, limit in knowledge.max_parents.items())
    )


def class_of(parents):
    """The adjacencies and immoralities."""
    edges = frozenset(frozenset((p, v)) for v, own in parents.items() for p in own)
    pairs = (
        (v, frozenset(pair)) for v in parents for pair in itertools.combinations(parents[v], 2)
    )
    return edges, frozenset((v, pair) for v, pair in pairs if pair not in edges)


class Problem:
    """A table or a score file, and the score of every DAG on it."""

    def __init__(self, data, n, local_score, **settings):
        self.data, self.n, self.settings = data, n, settings
        self._local_score = functools.cache(local_score)

    def networks(self, knowledge):
        """(score, parents) of each DAG that obeys, best first."""
        found = []
        for dag, parents in _named_dags(self.n):
            if obeys(parents, knowledge):
                score = sum(itertools.starmap(self._local_score, enumerate(dag)))
                found += [(score, parents)] * (score > -float("inf"))
        return sorted(found, key=lambda each: -each[0])

    def score_of(self, parents):
        own = (tuple(sorted(int(p[1:]) for p in parents[name])) for name in names_of(self.n))
        return sum(itertools.starmap(self._local_score, enumerate(own)))


@functools.cache
def _named_dags(n):
    return [(dag, named(dag, names_of(n))) for dag in all_dags(n)]


def table_problem(seed, n=4):
    """Some have a constant column or a copied one, and so many ties."""
    frame, limit = random_table(seed, n, rows=60), [n - 1, 2][seed % 2]
    if seed % 5 == 0:
        frame["X1"] = frame["X0"]
    if seed % 7 == 0:
        frame["X2"] = frame["X2"].astype(str).str[:0].add("same").astype("category")

    def local_score(child, parents):
        if len(parents) > limit:
            return -float("inf")
        return slow_bdeu(frame, f"X{child}", [f"X{p}" for p in parents])

    return Problem(frame, n, local_score, max_parents=limit, score="bdeu")


def listed_problem(seed, folder, n=4):
    scores = random_scores(seed, n)
    listed = LocalScores(tuple(names_of(n)), families_from(n, scores))
    (path := folder / "scores.jkl").write_text(format_jkl(listed))
    return Problem(path, n, lambda *family: scores.get(family, -float("inf")))


def assert_margins(result, networks):
    """Each margin is the loss of the best of the listed networks that lacks the link."""

    def loss(*link):
        losses = (networks[0][0] - score for score, graph in networks if not holds(link, graph))
        return pytest.approx(next(losses, None), abs=2e-6)

    assert [(each["from"], each["to"]) for each in result.margins] == list(result.dag.arrows)
    for margin in result.margins:
        tail, head = margin["from"], margin["to"]
        assert margin["adjacency"] == loss(tail, "--", head)
        assert margin["direction"] == (loss(tail, "->", head) if margin["compelled"] else None)
