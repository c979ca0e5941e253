"""The linear programme: a row for each variable and each cut, over the families priced in."""

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts, joined, retiring
from imsetlp.solvers.branch_and_cut.point import Point, point_of
from imsetlp.solvers.branch_and_cut.prices import Prices, prices_of, pricing_seconds
from imsetlp.solvers.lp import Vertex, new_programme

# Each pivot costs more as the LP grows, so few columns enter at once, and few idle ones stay.
_ENTERING_A_VARIABLE, _MOST_ENTERING = 6, 2000
_SPARE_COLUMNS_A_VARIABLE = 6
_IDLE_ROUNDS = 1  # A cut that is slack for longer retires.
# Pricing stops once it could close no more than this share of the gap.
_PRICING_SHARE = 0.2
# Anything smaller is the LP's rounding. The bound holds whichever multipliers are kept.
_LEAST_MULTIPLIER, _LEAST_WEIGHT, _LEAST_GAIN = 1e-11, 1e-7, 1e-8
# Up to these reduced costs a column stays: one that is allowed, and one that may be in the basis.
_NEAR_COST, _BASIC_COST = 1e-4, 1e-6


class Master:
    """Column 0 stands for no network at all, at a score below any, so the LP is always feasible."""

    def __init__(self, families: Families, watch: Watch) -> None:
        n = families.n
        self._families, self._watch, self._lp = families, watch, new_programme(n, watch)
        self._live, self._candidates = np.arange(families.size), families
        self._columns = np.empty(0, np.int64)  # the family of each, after column 0
        self._cuts, self._idle = blank_cuts(0, n), np.empty(0, np.int64)
        self.retired, self._pricing_work = blank_cuts(0, n), 0.0
        empty_sets = families.worst
        self._lp.add_columns(np.array([families.score[empty_sets].sum() - 1]), np.ones((1, n)))
        self._add_columns(np.flatnonzero(self._marked(families.best, empty_sets)))

    @property
    def work(self) -> float:
        return self._lp.work + self._pricing_work

    def restrict(self, live: Ints) -> None:
        """Allow these families only."""
        if not np.array_equal(live, self._live):
            self._live, self._candidates = live, self._families.take(live)
            self._lp.allow_columns(np.append(True, self._marked(live)[self._columns]))

    def add_cuts(self, cuts: Cuts) -> None:
        order = np.argsort(self._columns)
        matrix = np.ones((cuts.size, 1 + len(order)))
        matrix[:, 1 + order] = cuts.coefficients(self._families.take(self._columns[order]))
        self._lp.add_rows(matrix)
        self._cuts = joined([self._cuts, cuts])
        self._idle = np.append(self._idle, np.zeros(cuts.size, np.int64))

    def solve(self, incumbent: Ints, threshold: float) -> tuple[Prices, Point]:
        """Price families in until none gains enough, or the bound is down to the threshold."""
        n = self._families.n
        # The best network's columns spare the LP many idle pivots on column 0.
        self._add_columns(self._live[(self._marked(incumbent) & self._absent())[self._live]])
        while True:
            vertex = self._lp.solve()
            binding = np.flatnonzero(vertex.dual[n:] > _LEAST_MULTIPLIER)
            cuts, y = self._cuts.take(binding), vertex.dual[n:][binding]
            prices = prices_of(self._candidates, self._live, cuts, y)
            self._pricing_work += pricing_seconds(self._candidates, cuts)
            enough = max(threshold, vertex.value + _PRICING_SHARE * (vertex.value - threshold))
            if prices.bound <= enough or self._watch.stopped:
                break
            gain = (prices.peak + vertex.dual[:n])[self._candidates.child] - prices.loss
            if not len(entering := self._entering(gain)):
                break
            self._add_columns(entering)
        used = np.flatnonzero(vertex.x[1:] > _LEAST_WEIGHT)
        used = used[np.argsort(self._columns[used])]
        point = point_of(self._families.take(self._columns[used]), vertex.x[1 + used])
        rows = np.append(np.ones(n, np.bool_), self._retire_cuts(vertex))
        self._lp.keep(rows, np.append(True, self._retire_columns(vertex, incumbent)))
        return prices, point

    def _marked(self, *indices: Ints) -> Flags:
        marks = np.zeros(self._families.size, np.bool_)
        for some in indices:
            marks[some] = True
        return marks

    def _absent(self) -> Flags:
        return ~self._marked(self._columns)

    def _entering(self, gain: Floats) -> Ints:
        """For each variable, the few absent families that gain most."""
        gaining = np.flatnonzero((gain > _LEAST_GAIN) & self._absent()[self._live])
        child = self._candidates.child[gaining]
        gaining = gaining[np.lexsort((-gain[gaining], child))]
        place = np.arange(len(child)) - np.searchsorted(child, child)
        most = max(1, min(_ENTERING_A_VARIABLE, _MOST_ENTERING // self._families.n))
        return self._live[np.sort(gaining[place < most])]

    def _add_columns(self, new: Ints) -> None:
        if len(new):
            families = self._families.take(new)
            matrix = np.zeros((len(new), families.n + self._cuts.size))
            matrix[np.arange(len(new)), families.child] = 1
            matrix[:, families.n :] = self._cuts.coefficients(families).T
            self._lp.add_columns(families.score, matrix)
            self._columns = np.append(self._columns, new)

    def _retire_cuts(self, vertex: Vertex) -> Flags:
        """Mark the cuts to keep. Those that have stayed slack go, and may come back."""
        self._idle = (self._idle + 1) * vertex.row_is_basic[self._families.n :]
        keep = ~self._cuts.hold_everywhere | (self._idle <= _IDLE_ROUNDS)
        self.retired = retiring(self._cuts.take(~keep), self.retired)
        self._cuts, self._idle = self._cuts.take(keep), self._idle[keep]
        return keep

    def _retire_columns(self, vertex: Vertex, incumbent: Ints) -> Flags:
        """Mark the columns to keep. Those that are forbidden or far from entering go."""
        cost = np.abs(vertex.reduced_cost[1:])
        allowed = self._marked(self._live)[self._columns]
        anchor = self._marked(incumbent, self._families.worst)[self._columns]
        cost[allowed & anchor] = 0.0
        room = min(_SPARE_COLUMNS_A_VARIABLE * self._families.n + self._cuts.size, len(cost) - 1)
        far = cost > np.where(allowed, max(np.partition(cost, room)[room], _NEAR_COST), _BASIC_COST)
        self._columns = self._columns[~far]
        return ~far
