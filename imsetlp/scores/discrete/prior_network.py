"""The log marginal likelihood under a prior network."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from imsetlp.data import DiscreteColumn, Table
from imsetlp.data.labels import quoted
from imsetlp.errors import InputError, check_number
from imsetlp.names import places
from imsetlp.runtime.arrays import Flags, Floats, Indices, Ints, Shorts
from imsetlp.runtime.jit import kernel, step
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import categories, part_of, recoded, weights_of
from imsetlp.scores.counting.rows import rows_of
from imsetlp.scores.criterion import SetFunction
from imsetlp.scores.discrete.circuit import Circuit, circuit_of, observe, propagate, reset
from imsetlp.scores.discrete.dirichlet import WithSampleSize
from imsetlp.scores.extensions import ExtendedValues, Members
from imsetlp.scores.gamma import log_rising
from imsetlp.scores.grouping import Grouping, cell_end, cell_starts, new_grouping, sort_rows
from imsetlp.scores.subsets import Subsets, for_batches, subsets_of

if TYPE_CHECKING:
    from imsetlp.networks.fixed import DiscreteNetwork

# Sets in one call of the kernel: enough that the call itself costs nothing.
_BATCH = 4096


class _Cases(NamedTuple):
    """The distinct rows, coded by the states of the prior network."""

    codes: Shorts  # [column, row]
    arity: Ints
    weight: Floats
    variable: Ints  # each column's place in the network


class _Prior(NamedTuple):
    """α_A(a) = network_weight · P(a) + uniform_weight / q_A."""

    circuit: Circuit
    network_weight: float
    uniform_weight: float


@dataclass(frozen=True)
class BDe(WithSampleSize, SetFunction):
    """The log marginal likelihood with α = ess · p (Heckerman, Geiger and Chickering, 1995).

    p is the distribution of `prior_network`, a DiscreteNetwork or the path of a BIF file, with the
    uniform distribution mixed in at the weight `prior_smoothing`. The joint table is never built.
    With `numbered_states`, the data code each state by its place in the network, from 0.
    """

    prior_network: Any = None
    prior_smoothing: float = 0.0
    numbered_states: bool = False

    name = "bde"

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.prior_network, str | os.PathLike):
            self._keep(prior_network=Path(self.prior_network))
        elif not hasattr(self.prior_network, "tables"):
            raise InputError(
                "bde needs a BIF file or a DiscreteNetwork as --prior-network (prior_network=); "
                "bdeu has a uniform prior"
            )
        self._keep(prior_smoothing=check_number("prior_smoothing", self.prior_smoothing, least=0))
        if self.prior_smoothing > 1:
            raise InputError(f"prior_smoothing must be at most 1, not {self.prior_smoothing:g}")

    def prior_states(self) -> Mapping[str, Sequence[str]]:
        return self._network.states

    def for_table(self, table: Table) -> Self:
        self._cases(table)
        network = self._network
        zeros = [name for name in network.names if not network.tables[name].all()]
        if zeros and not self.prior_smoothing:
            raise InputError(
                f"the prior network has probabilities of zero for {quoted(zeros, shown=8)}, but α "
                "must be positive; --prior-smoothing 0.01 (prior_smoothing=) mixes in the uniform "
                "distribution"
            )
        return self

    def set_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        cases, values = self._cases(table), np.empty(subsets.total)
        values[0] = self.value(table, [])

        def visit(prefixes: Ints) -> None:
            sums = self._extended(cases, prefixes, watch.stop)
            k, last = np.nonzero(np.arange(subsets.n) > prefixes.max(1, initial=-1)[:, None])
            values[subsets.numbers(np.column_stack([prefixes[k], last]))] = sums[k, last]

        if subsets.max_size:
            for_batches(subsets_of(subsets.n - 1, subsets.max_size - 1), _BATCH, visit, watch)
        return values

    def value(self, table: Table, members: Sequence[int]) -> float:
        if not members:
            return log_rising(self.ess, rows_of(table).total)
        cases, prefix = self._cases(part_of(table, members)), np.arange(len(members) - 1)
        return float(self._extended(cases, prefix[None], Watch().stop)[0, -1])

    def extended_values(self, table: Table, watch: Watch) -> ExtendedValues:
        codes, arity, weight, variable = self._cases(table)

        def values(members: Members, extras: Ints) -> Floats:
            own, prefix = [*members, *extras], np.arange(len(members))
            cases = _Cases(codes[own], arity[own], weight, variable[own])
            return self._extended(cases, prefix[None], Watch().stop)[0, len(members) :]

        return values

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        rows, seconds = rows_of(table), 0.0
        n, size, states = len(rows.seen), len(rows.weight), float(rows.seen.mean())
        prefixes = 1.0
        for members in range(min(max_parents, 40) + 1):
            passes = min(size, states**members) * len(self._prior.circuit.products)
            seconds += 2e-9 * prefixes * (passes + size * (2 * members + n / (members + 1)))
            prefixes *= (n - 1 - members) / (members + 1)
        return seconds

    def dirichlet_prior(self, table: Table, child: int, parents: Sequence[int]) -> Floats:
        """α, with the axes (*parents, child)."""
        family = categories(part_of(table, [*parents, child]))
        p = self._network.marginal([column.name for column in family])
        alpha: Floats = self.ess * ((1 - self.prior_smoothing) * p + self.prior_smoothing / p.size)
        return alpha[np.ix_(*map(self._states_in_network, family))]

    @cached_property
    def _network(self) -> "DiscreteNetwork":
        from imsetlp.networks.fixed import DiscreteNetwork, read_bif

        given = self.prior_network
        network: DiscreteNetwork = read_bif(given) if isinstance(given, Path) else given
        if not self.numbered_states:
            return network
        numbers = {name: map(str, range(len(own))) for name, own in network.states.items()}
        return DiscreteNetwork(network.parents, numbers, network.tables)

    @cached_property
    def _prior(self) -> _Prior:
        network, smoothing = self._network, self.prior_smoothing
        place = places(network.names)
        families = [[place[v] for v in (*network.parents[name], name)] for name in place]
        circuit = circuit_of(families, [network.tables[name] for name in place])
        return _Prior(circuit, self.ess * (1 - smoothing), self.ess * smoothing)

    def _states_in_network(self, column: DiscreteColumn) -> Ints:
        if column.name not in self._network.states:
            raise InputError(f"the prior network has no variable for column {column.name!r}")
        each_once = replace(column, codes=np.arange(len(column.states)))
        states = self._network.states[column.name]
        try:
            return recoded(each_once, states, "the prior network").codes.astype(np.int64)
        except InputError as error:
            advice = "--numbered-states (numbered_states=) reads 0, 1, ... as its states in turn"
            raise InputError(f"{error}; {advice}") from None

    def _cases(self, table: Table) -> _Cases:
        codes = np.stack([self._states_in_network(c)[c.codes] for c in categories(table)])
        weight = weights_of(table)
        order = np.lexsort([weight, *(codes := codes.astype(np.uint16))])
        codes, weight = codes[:, order], weight[order]
        starts = cell_starts(codes)
        arity = np.array([len(self._network.states[name]) for name in table.names])
        variable = np.array([self._network.names.index(name) for name in table.names])
        distinct = np.ascontiguousarray(codes[:, starts])
        return _Cases(distinct, arity, np.add.reduceat(weight, starts), variable)

    def _extended(self, cases: _Cases, prefixes: Ints, stop: Flags) -> Floats:
        """[prefix, column]: ť of a set with one more column, for the columns after its last."""
        sums = np.zeros((len(prefixes), len(cases.arity)))
        space = np.zeros((3, len(self._prior.circuit.start)))
        groups = new_grouping(cases.codes, cases.arity)
        _sum_extensions(self._prior, cases, prefixes, sums, stop, groups, space)
        if not np.isfinite(sums).all():
            raise InputError(
                "the prior network makes a row of the data too unlikely to compute with; raise "
                "--ess (ess=) or --prior-smoothing (prior_smoothing=)"
            )
        return sums


@kernel
def _sum_extensions(
    prior: _Prior,
    cases: _Cases,
    prefixes: Ints,
    sums: Floats,
    stop: Flags,
    groups: Grouping,
    space: Floats,
) -> None:
    """One pass of the circuit for each occupied cell of a prefix serves all its extensions."""
    for k in range(len(prefixes)):
        if stop[0]:
            return
        prefix, start = prefixes[k], 0
        sort_rows(groups, prefix)
        while start < len(cases.weight) and not stop[0]:
            end, cells = cell_end(groups, prefix, start), 1.0
            reset(prior.circuit, space[0])
            for column in prefix:
                state = cases.codes[column, groups.order[start]]
                observe(prior.circuit, space[0], cases.variable[column], state)
                cells *= cases.arity[column]
            propagate(prior.circuit, space[0], space[1])
            cell = groups.order[start:end]
            for column in range(prefix[-1] + 1 if len(prefix) else 0, len(cases.arity)):
                sums[k, column] += _split(prior, cases, cell, column, cells, space[1], space[2])
            start = end


@step
def _split(
    prior: _Prior, cases: _Cases, cell: Indices, column: int, cells: float, p: Floats, d: Floats
) -> float:
    """The terms of one cell's parts. `d` is space for their counts, and is left all zero."""
    for row in cell:
        d[cases.codes[column, row]] += cases.weight[row]
    first, arity = prior.circuit.first[cases.variable[column]], cases.arity[column]
    total = 0.0
    for state in range(arity):
        if d[state] > 0:
            alpha = prior.network_weight * p[first + state] + prior.uniform_weight / (cells * arity)
            total += log_rising(alpha, d[state])
            d[state] = 0.0
    return total
