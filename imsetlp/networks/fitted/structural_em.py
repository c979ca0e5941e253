"""Learning a graph from a table with blanks, by structural EM (Friedman, 1998).

Each round searches the table as it is filled in, and then draws the blanks anew from the network
that it found. An edge helps to fill in blanks only if the cells that are present support it.
Otherwise an edge that arose by chance would make the evidence that keeps it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from imsetlp.data import Table
from imsetlp.errors import InputError
from imsetlp.graphs import DAG, essential_graph
from imsetlp.names import places
from imsetlp.networks.fitted.imputation import (
    Imputer,
    filled_at_random,
    first_estimates,
    with_entries,
)
from imsetlp.networks.fitted.orientation import categories_first
from imsetlp.networks.fitted.priors import Priors
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.rows import Rows
from imsetlp.runtime.arrays import Flags
from imsetlp.runtime.threads import one_blas_thread
from imsetlp.runtime.watch import Watch
from imsetlp.scores.catalogue import Score, resolve
from imsetlp.scores.columns import states_in, weights_of
from imsetlp.scores.criterion import Criterion

# Given a complete table, its criterion, and the previous graph.
Solve = Callable[[Table, Criterion, DAG | None], DAG]

# On the standard networks with a tenth of the cells blank, later rounds only trade weak edges.
_MOST_ROUNDS = 4
# The steps of EM on the parameters in a round. They start from the families' complete rows.
_STEPS = 4
# An arrow that gains this much needs no test if most rows have both its ends: filled-in cells then
# only about double a gain that arose by chance.
_CLEAR_GAIN = 100.0
# The share of a time limit after which no new round starts, so that the last search has the rest.
_SHARE_OF_TIME = 0.4


class Completion(NamedTuple):
    """The table as it was last filled in, its criterion, and the last round's graph.

    `blanks` counts the cells that were filled in, and `rounds` the searches. `settled` says whether
    two rounds in a row agreed on the equivalence class.
    """

    table: Table
    criterion: Criterion
    dag: DAG | None
    blanks: int
    rounds: int
    settled: bool


def structural_em(table: Table, score: Score, watch: Watch, solve: Solve, seed: int) -> Completion:
    """Fill in the blanks from the cells that are present. The caller's own search is the last."""
    random = np.random.default_rng(seed)
    filled, criterion = resolve(filled_at_random(table, random), score)
    rows = Rows.of(table)
    dag, earlier, rounds, settled = None, None, 0, False
    while rounds < _MOST_ROUNDS and not settled and _has_time(watch):
        dag, rounds = solve(filled, criterion, dag), rounds + 1
        with one_blas_thread():
            supported = _supported(dag, filled, criterion, rows, watch)
            entries = _filled_from(supported, filled, criterion, rows, watch, random)
        filled, criterion = resolve(with_entries(table, entries), score)
        earlier, settled = (graph := essential_graph(supported)), graph == earlier
    return Completion(filled, criterion, dag, table.blanks, rounds + 1, settled)


def _has_time(watch: Watch) -> bool:
    return not watch.stopped and watch.seconds_left > (1 - _SHARE_OF_TIME) * (watch.time_limit or 0)


def _supported(dag: DAG, filled: Table, criterion: Criterion, rows: Rows, watch: Watch) -> DAG:
    """The graph without the arrows that do not pay their way in the rows that have both ends."""
    place, arrow_scores = places(filled.names), criterion.arrow_scores(filled)
    parents = {name: list(tails) for name, tails in dag.parents.items()}
    for tail, head in dag.arrows:
        if (present := rows.present([tail, head])).all() or watch.stopped:
            continue
        arrow = place[head], [place[name] for name in parents[head]], place[tail]
        cost = -arrow_scores[place[head], place[tail]]
        mostly_present = 2 * (rows.weights @ present) >= rows.total
        if mostly_present and _gain(filled, criterion, *arrow) > cost + _CLEAR_GAIN:
            continue
        if not _gain(_at(filled, present), criterion, *arrow) > cost:
            parents[head].remove(tail)
    return DAG(parents)


def _gain(table: Table, criterion: Criterion, child: int, parents: list[int], parent: int) -> float:
    """What one of the parents adds to the family's score, if there are rows enough to tell."""
    if not weights_of(table).any():
        return -np.inf
    try:
        with np.errstate(all="ignore"):  # A column may be constant in these rows.
            without = criterion.local_score(table, child, [p for p in parents if p != parent])
            return float(criterion.local_score(table, child, parents) - without)
    except InputError:
        return -np.inf


def _at(table: Table, kept: Flags) -> Table:
    rows = Rows.of(table).at(kept)
    weights = None if table.weights is None else rows.weights
    return replace(with_entries(table, rows.columns), rows=len(rows), weights=weights)


def _filled_from(
    dag: DAG,
    filled: Table,
    criterion: Criterion,
    rows: Rows,
    watch: Watch,
    random: np.random.Generator,
) -> Columns:
    """The columns with their blanks drawn from the graph, whose parameters come from EM."""
    states = states_in(filled)
    dag = categories_first(dag, states)
    estimate = Priors(filled, criterion).estimate(dag)
    families = first_estimates(dag, estimate, rows, Rows.of(filled))
    imputer = Imputer(families, states, rows, random)
    for _ in range(_STEPS):
        if not watch.stopped:
            imputer.step(estimate)
    imputer.sweep()
    return imputer.columns
