"""From the families to the list: price them, build the diagram of good networks, and split it."""

import numpy as np

from imsetlp.analysis.listing.ancestry import obeying
from imsetlp.analysis.listing.cases import Case
from imsetlp.analysis.listing.diagram import diagram_of
from imsetlp.analysis.listing.splitting import Splitter
from imsetlp.runtime.arrays import Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates
from imsetlp.scores.families import Families, LocalScores
from imsetlp.solvers.branch_and_cut.cuts import blank_cuts
from imsetlp.solvers.branch_and_cut.prefixes import Prefixes
from imsetlp.solvers.branch_and_cut.prices import Prices, prices_of
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.optimum import Found

# Up to this many variables, all their sets are visited before the LP would have got going.
_FEW_VARIABLES = 18
# The LP may take about as long as that visit would, in seconds on a fixed scale.
_SECONDS_A_SET = 1e-6
# Families are listed for this many times the depth in hand, so that they serve the next lists too.
_SPARE_SLACK = 3.0


class Lister:
    """Lists of one case, each of which starts from the cuts of the last.

    `groups` is as for `Splitter`.
    """

    def __init__(
        self, case: Case, candidates: Candidates, groups: Ints | None, watch: Watch
    ) -> None:
        self._constraints, self._ceiling, self._cuts = case
        self._candidates, self._groups, self._watch = candidates, groups, watch
        self._slack = 0.0
        self._scores: LocalScores | None = None

    def best(self, most: int, threshold: float) -> list[Found]:
        """The best above a threshold. The list is of no use once the watch has stopped."""
        if self._ceiling <= threshold:
            return []
        ceiling = self._ceiling + 2 * tolerance(self._ceiling)
        if (headroom := ceiling - threshold) > self._slack:
            self._slack = _SPARE_SLACK * headroom
            self._scores = self._candidates.local_scores(self._constraints, self._slack)
        if (scores := self._scores) is None:
            return []
        prices = self._prices(scores.families, threshold, ceiling)
        if prices.bound <= threshold:
            return []
        found = []
        for path in self._paths(prices.above(threshold), most, threshold, headroom):
            if self._watch.stopped:
                break
            found.append(Found(scores.dag(path), float(scores.families.score[path].sum())))
        return found

    def _prices(self, families: Families, threshold: float, ceiling: float) -> Prices:
        n, live = families.n, np.arange(families.size)
        if n <= _FEW_VARIABLES:
            return prices_of(families, live, blank_cuts(0, n), np.empty(0))
        from imsetlp.analysis.listing.probing import Sieve

        most_work = _SECONDS_A_SET * 2.0 ** min(n, 60)
        sieve = Sieve(families, self._cuts, threshold, most_work, self._watch)
        prices = sieve.cut(live, ceiling)
        self._cuts = prices.cuts
        if prices.bound <= threshold:
            return prices
        return sieve.cut(sieve.probe(prices.above(threshold).origin), ceiling)

    def _paths(self, prices: Prices, most: int, threshold: float, headroom: float) -> list[Ints]:
        constraints, families, stop = self._constraints, prices.families, self._watch.stop
        prefixes = Prefixes(prices, threshold, self._watch, headroom)
        diagram = diagram_of(prefixes, families.n, threshold, stop)
        if constraints.about_paths and len(diagram.arcs.tail):
            diagram = obeying(diagram, families, constraints, stop)
        if not len((arcs := diagram.arcs).tail):
            return []
        splitter = Splitter(diagram, families, self._groups)
        for pair in constraints.adjacent:
            arcs = splitter.sides(arcs, pair)[0]
        return [np.sort(prices.origin[path]) for path in splitter.best(arcs, most, threshold, stop)]
