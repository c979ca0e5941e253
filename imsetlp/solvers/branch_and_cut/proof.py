"""What the search tree leaves behind when a certificate is asked for."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats
from imsetlp.scores.families import Families, any_network
from imsetlp.solvers.branch_and_cut.clusters import blank_clusters
from imsetlp.solvers.branch_and_cut.cuts import Cuts
from imsetlp.solvers.branch_and_cut.prices import Prices


class Row(NamedTuple):
    """One of `Cuts`, in little memory. A branch's row has no rank table."""

    label: bytes
    rank: bytes


class Connected(NamedTuple):
    """Whether c(members) = 1: some member has all the others as parents."""

    members: tuple[int, ...]


class Chosen(NamedTuple):
    """Whether a variable takes one family."""

    family: int


class Step(NamedTuple):
    rows: list[Row]
    y: Floats


class Split(NamedTuple):
    disjunction: Connected | Chosen
    yes: "ProofNode"
    no: "ProofNode"


class Findings(NamedTuple):
    drops: tuple[Step, ...] = ()  # each dropped families, so the later ones rest on it
    bound: float = np.inf
    best: Step | None = None  # the step that gave the bound
    split: Split | None = None


class ProofNode:
    """A node of the proof tree. Its findings are replaced whole, for other threads to read."""

    def __init__(self, bound: float = np.inf, rows: dict[Row, Row] | None = None) -> None:
        self.findings = Findings(bound=bound)
        self._rows = {} if rows is None else rows  # one copy of each for the whole tree

    def note_bound(self, prices: Prices) -> None:
        if prices.bound < self.findings.bound:
            best = self._step(prices.cuts, prices.y)
            self.findings = self.findings._replace(bound=prices.bound, best=best)

    def note_drop(self, prices: Prices) -> None:
        drops, _, best, _ = self.findings
        step = best if best and best.y is prices.y else self._step(prices.cuts, prices.y)
        self.findings = self.findings._replace(drops=(*drops, step))

    def note_cycle(self, network: Families, threshold: float) -> None:
        """The one choice left has a cycle, so a cluster's row can cost it any amount."""
        cluster = blank_clusters(1, network.n)
        cluster.label[0, :-1] = any_network(network) < 0
        y = 1 - 2 * threshold
        best = self._step(cluster, np.array([y]))
        self.findings = self.findings._replace(bound=-y, best=best)

    def split(self, disjunction: Connected | Chosen) -> tuple["ProofNode", "ProofNode"]:
        yes, no = ProofNode(rows=self._rows), ProofNode(rows=self._rows)
        self.findings = self.findings._replace(split=Split(disjunction, yes, no))
        return yes, no

    def _step(self, cuts: Cuts, y: Floats) -> Step:
        rows = (
            Row(label.tobytes(), rank[: 1 << classes].tobytes() if classes else b"")
            for label, rank, classes in zip(*cuts, strict=True)
        )
        return Step([self._rows.setdefault(row, row) for row in rows], y)
