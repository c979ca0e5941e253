"""From the families to the list: price them, build the diagram of good networks, and split it."""

import numpy as np

from imsetlp.analysis.listing.ancestry import obeying
from imsetlp.analysis.listing.diagram import diagram_of
from imsetlp.analysis.listing.splitting import Splitter
from imsetlp.knowledge.constraints import Constraints
from imsetlp.runtime.arrays import Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families
from imsetlp.solvers.branch_and_cut.cuts import blank_cuts
from imsetlp.solvers.branch_and_cut.prefixes import Prefixes
from imsetlp.solvers.branch_and_cut.prices import prices_of

# Up to this many variables, all their sets are visited before the LP would have got going.
_FEW_VARIABLES = 18
# The LP may take about as long as that visit would, in seconds on a fixed scale.
_SECONDS_A_SET = 1e-6


class Lister:
    """`undominated` are the families for a best network. Their cuts serve every list.

    `groups` is as for `Splitter`.
    """

    def __init__(
        self, undominated: Families, constraints: Constraints, groups: Ints | None, watch: Watch
    ) -> None:
        self._constraints, self._groups, self._watch = constraints, groups, watch
        n = undominated.n
        self._work = _SECONDS_A_SET * 2.0 ** min(n, 60) if n > _FEW_VARIABLES else 0.0
        self._multipliers = blank_cuts(0, n), np.empty(0)
        if self._work:
            from imsetlp.solvers.solve import root_multipliers

            self._multipliers = root_multipliers(undominated, watch, self._work)

    def best(self, families: Families, most: int, threshold: float, headroom: float) -> list[Ints]:
        """The best above a threshold, which no DAG of the families exceeds by the headroom.

        The list is of no use once the watch has stopped.
        """
        constraints, stop = self._constraints, self._watch.stop
        prices = prices_of(families, np.arange(families.size), *self._multipliers).above(threshold)
        if self._work:
            from imsetlp.analysis.listing.probing import probed

            prices = probed(prices, threshold, self._work, self._watch)
        diagram = diagram_of(
            Prefixes(prices, threshold, stop, headroom), families.n, threshold, stop
        )
        if constraints.about_paths:
            diagram = obeying(diagram, prices.families, constraints, stop)
        if not len((arcs := diagram.arcs).tail):
            return []
        splitter = Splitter(diagram, prices.families, self._groups)
        for pair in constraints.adjacent:
            arcs = splitter.sides(arcs, pair)[0]
        return [np.sort(prices.origin[path]) for path in splitter.best(arcs, most, threshold, stop)]
