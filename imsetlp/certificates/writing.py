"""From a search and its trees to the proof in a certificate."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from imsetlp.certificates.format import Component, Cut, Family, Node, Proof, Step, tolerance
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.families import Families
from imsetlp.solvers import components
from imsetlp.solvers.branch_and_cut import proof
from imsetlp.solvers.branch_and_cut.cuts import Cuts
from imsetlp.solvers.solve import Search

# The search leaves half of the tolerance unused. This share of it covers rounding in the
# components' bounds, and as much again the families that were dropped as ties.
_ROUNDING_SHARE = 0.15


class ProofWriter:
    """Another thread may ask for the `bound` or the `proof` while the search fills in `trees`."""

    def __init__(self, search: Search, families: Families, reward: float, adjacencies: int) -> None:
        self._search, self._families = search, families
        self._reward, self._adjacencies = reward, adjacencies
        self.trees = [proof.ProofNode(bound=0.0) for _ in search.parts]

    def bound(self, score: float) -> float:
        """What a proof written now would claim, given a network of about this score."""
        return self._total(self._component_bounds(score), score)

    def proof(
        self, score: float, pricing: tuple[Cuts, Floats] | None = None
    ) -> tuple[Proof, float]:
        """The proof as it stands, and its bound."""
        pool, before = _Pool(), self._component_bounds(score)
        trees = [
            list(_Tree(self._families, part, pool).nodes(tree, own.proven))
            for part, own, tree in zip(
                self._search.parts, self._search.incumbents, self.trees, strict=True
            )
        ]
        # A better network may have turned up meanwhile, and families been dropped on its account.
        bounds = np.maximum(before, self._component_bounds(score))
        parts = [
            Component(
                variables=part.variables.tolist(),
                candidates=self._candidates(part),
                bound=bound,
                tree=tree,
            )
            for part, bound, tree in zip(self._search.parts, bounds.tolist(), trees, strict=True)
        ]
        record = Proof(
            adjacency_multiplier=self._reward,
            rank_tables=pool.rank_tables,
            cuts=pool.cuts,
            components=parts,
        )
        if pricing:
            record["pricing"] = pool.step_of(*pricing)
        return record, self._total(bounds, score)

    def _component_bounds(self, score: float) -> Floats:
        best = self._families.score[self._families.best]
        size = np.abs(best) + np.abs(best).mean() + 1
        rounding = _ROUNDING_SHARE * tolerance(score) * size / size.sum()
        return np.array(
            [
                math.fsum([*best[part.variables], *rounding[part.variables], incumbent.proven])
                for part, incumbent in zip(self._search.parts, self._search.incumbents, strict=True)
            ]
        )

    def _total(self, bounds: Floats, score: float) -> float:
        rewards = [-self._reward] * self._adjacencies
        return math.fsum([*bounds, *rewards, _ROUNDING_SHARE * tolerance(score)])

    def _candidates(self, part: components.Component) -> list[list[list[int]]]:
        return [
            [self._families.parents_of(family) for family in own.tolist() if family >= 0]
            for own in np.split(part.origin, part.families.start[1:-1])
        ]


class _Pool:
    """Each cut and each rank table is written once."""

    def __init__(self) -> None:
        self.cuts: list[Cut] = []
        self.rank_tables: list[list[int]] = []
        self._tables: dict[bytes, int] = {}

    def add(self, rank: bytes, variables: list[int], labels: list[int]) -> int:
        if rank not in self._tables:
            self._tables[rank] = len(self.rank_tables)
            self.rank_tables.append(_whole_numbers(np.frombuffer(rank)))
        self.cuts.append(Cut(rank_table=self._tables[rank], variables=variables, labels=labels))
        return len(self.cuts) - 1

    def step_of(self, cuts: Cuts, y: Floats) -> Step:
        """For cuts over all the variables."""
        numbers = []
        for label, rank, classes in zip(*cuts, strict=True):
            own = np.flatnonzero(label)
            numbers.append(
                self.add(rank[: 1 << classes].tobytes(), own.tolist(), label[own].tolist())
            )
        return Step(cuts=numbers, connected=[], multipliers=y.tolist())


class _Tree:
    """One component's tree, with its variables numbered as in the whole problem."""

    def __init__(self, families: Families, part: components.Component, pool: _Pool) -> None:
        self._families, self._part, self._pool = families, part, pool
        self._numbers: dict[proof.Row, int] = {}

    def nodes(self, root: proof.ProofNode, bound: float) -> Iterator[Node]:
        """A case whose own multipliers give the bound is a leaf, even if the search split it."""
        waiting = [root]
        while waiting:
            drops, own_bound, best, split = waiting.pop().findings
            if split and own_bound > bound:
                yield self._branching([self._step(step) for step in drops], split.disjunction)
                waiting += [split.no, split.yes]
            else:
                closing = [best] if best and all(best is not step for step in drops) else []
                yield Node(steps=[self._step(step) for step in (*drops, *closing)])

    def _branching(self, steps: list[Step], disjunction: proof.Connected | proof.Chosen) -> Node:
        if isinstance(disjunction, proof.Connected):
            members = self._part.variables[[*disjunction.members]].tolist()
            return Node(steps=steps, connected=members)
        family = int(self._part.origin[disjunction.family])
        child, parents = int(self._families.child[family]), self._families.parents_of(family)
        return Node(steps=steps, family=Family(variable=child, parents=parents))

    def _step(self, step: proof.Step) -> Step:
        is_cut = np.array([bool(row.rank) for row in step.rows], np.bool_)
        return Step(
            cuts=[self._number(row) for row in step.rows if row.rank],
            connected=[self._labelled(row)[0] for row in step.rows if not row.rank],
            multipliers=[*step.y[is_cut].tolist(), *step.y[~is_cut].tolist()],
        )

    def _number(self, row: proof.Row) -> int:
        if row not in self._numbers:
            self._numbers[row] = self._pool.add(row.rank, *self._labelled(row))
        return self._numbers[row]

    def _labelled(self, row: proof.Row) -> tuple[list[int], list[int]]:
        label = np.frombuffer(row.label, np.uint8)
        own = np.flatnonzero(label)
        return self._part.variables[own].tolist(), label[own].tolist()


def _whole_numbers(rank: Floats) -> list[int]:
    """The search's ranks are fractions with a small common denominator."""
    fractions = [Fraction(value).limit_denominator() for value in np.unique(rank).tolist()]
    denominator = math.lcm(*(fraction.denominator for fraction in fractions))
    return [round(value * denominator) for value in rank.tolist()]
