"""Listing the families of a table of categories with no parent limit.

A depth-first walk grows one parent set Q, and scores it for all the children that are still *open*.
A child X is closed once neither Q nor any superset can beat a subset of its own. With q the number
of configurations of Q, r a number of states, N the number of rows and λ the penalty, that is so if

1. a ceiling on the fit of every superset, less the penalty λ (r_X − 1) q, is no more than the score
   of a subset. For a likelihood the ceiling is the fit given all other columns (de Campos and Ji,
   2011). For BDeu it is −ln r_X for each occupied cell of the family (Cussens and Bartlett, 2015);
2. or, for a likelihood, some parent Y cannot pay for itself. With Q' the parents that came before
   it, Y adds at most N min(H(X | Q') − H(X | all others), H(Y | Q')) to the fit of any superset,
   and at least λ (r_X − 1) q (1 − 1 / r_Y) to its penalty (de Campos, Scanagatta, Corani and
   Zaffalon, 2018).

The structure prior enters both tests. Only subsets that the knowledge allows count as rivals.
"""

import itertools
import math
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from imsetlp.knowledge.constraints import Constraints
from imsetlp.runtime.arrays import Flags, Floats, Ints, Shorts, Words, int64
from imsetlp.runtime.bits import random_state, uniform
from imsetlp.runtime.jit import kernel, step
from imsetlp.runtime.watch import Watch
from imsetlp.scores.counting.contingency import (
    MOST_MEMBERS,
    Contingency,
    CountedTable,
    fit_of,
    merge,
    new_contingency,
    occupied_with,
    penalty_of,
    set_value,
    split_by,
)
from imsetlp.scores.counting.rows import Rows
from imsetlp.scores.families import Families, joined_families, no_families, sorted_families
from imsetlp.scores.pruning import tie_margin, undominated

# The walk meets few of a set's subsets on its way, so families of up to this many optional parents
# are listed first, to serve as rivals.
_RIVAL_PARENTS = 3
# Rivals have cut the walk by up to this factor. A short walk is estimated without them.
_SAVING_BY_RIVALS, _WORTH_RIVALS_SECONDS = 20.0, 1.0
_TYPICAL_REWARD = 1e4  # for a required adjacency
# An estimate follows about this many sets of each size, times the logarithm of their number.
_SAMPLES_A_SIZE = 60.0
# A long walk is cut into this many tasks, for the threads and for the display of progress.
_TASKS = 64
_FIRST_ROOM = 2**18  # for the families of one task, which starts again if it finds more
# Seconds on the fixed scale, to test a child against a column, and a rival against the set.
_SECONDS_A_TEST = 5e-9
_SECONDS_A_FAMILY = 3e-6  # to sort one that was found, and to test it against the others


class _Plan(NamedTuple):
    """One walk: some children that share their required parents. All are columns of the rows."""

    children: Ints
    order: Ints  # the required parents, and then the optional ones
    required: int
    arrows: Floats  # [column, child]: what an arrow adds; minus infinity if it is forbidden
    bonus: Floats  # [place in the order, child]: all that arrows from there on can add
    max_parents: Ints
    ceiling: Floats
    fewest_states: float  # of any optional parent
    slack: float


class _Rivals(NamedTuple):
    """Small families by their last parent in the walk's order, then by child, the best first."""

    start: Ints
    parents: Shorts
    score: Floats


class _Task(NamedTuple):
    """Which part of a walk to do. It is cut between the sets of two optional parents."""

    number: int
    tasks: int
    smallest: int  # of the parent sets that are reported
    largest: int
    samples: float  # infinite, unless the task only estimates
    most_seconds: float


class _Path(NamedTuple):
    """The set in hand and its prefixes, by depth; most are then by child."""

    place: Ints  # in the order, of the next column to try
    inside: Flags  # by column, and then True for the padding
    value: Floats
    open: Ints  # the open children, after their number
    fit: Floats  # given the set, or else given the longest prefix for which it was worked out
    ceiling: Floats
    prior: Floats
    best: Floats  # the best score among the subsets that are known
    most_cells: Floats  # from this many on, the second bound closes the child
    weight: Floats  # how many sets this one stands for in an estimate
    reached: Floats  # the total weight of the sets of this size so far
    random: Words


class _Found(NamedTuple):
    child: Ints
    parents: Shorts  # [family, place]
    score: Floats
    totals: Floats  # weighted: the families, and the seconds


class BoundedWalk:
    """The families of one table, under whatever constraints."""

    def __init__(self, counted: CountedTable, arrows: Floats, max_parents: int, watch: Watch):
        """`arrows[child, parent]` is what the structure prior adds for an arrow."""
        self._counted, self._rows, self.arrows = counted, counted.rows, arrows
        self._max_parents, self._watch = max_parents, watch
        self._n, self._local = len(arrows), threading.local()
        dirichlet = counted.score.ess > 0
        self._ceiling = np.zeros(self._n) if dirichlet else _fits_given_all_others(self._rows)

    def estimate(self, constraints: Constraints, most_seconds: float) -> float:
        """The seconds that `families` would take on the fixed scale, to a factor of about two.

        They are infinite once they are seen to exceed `most_seconds`.
        """
        seconds = 0.0
        for plan in self._plans(constraints, _TYPICAL_REWARD, 0.0, range(self._n)):
            left = most_seconds - seconds
            own = self._sample(plan, None, _SAVING_BY_RIVALS * left)
            if own > _WORTH_RIVALS_SECONDS:
                small = plan.required + _RIVAL_PARENTS
                if own == np.inf or self._sample(plan, None, left, small) == np.inf:
                    return np.inf
                own = self._sample(plan, self._small_families(plan), left)
            seconds += own
        return seconds if seconds <= most_seconds else np.inf

    def families(
        self, constraints: Constraints, reward: float, slack: float, children: Sequence[int]
    ) -> Families | None:
        """The children's families that obey, less those that a subset beats by `slack`.

        None if the watch stops.
        """
        parts = [no_families(self._n)]
        for plan in self._plans(constraints, reward, slack, children):
            if (small := self._small_families(plan)) is None:
                return None
            smallest = plan.required + _RIVAL_PARENTS + 1
            large = self._list(plan, self._rivals(plan, small), smallest, self._n, _TASKS)
            if large is None:
                return None
            parts += [small, large]
        found = undominated(joined_families(parts), slack)
        variable = np.append(self._rows.variable, self._n)
        child, parents = variable[found.child], variable[found.parents]
        return sorted_families(self._n, child, parents, found.score)[0]

    def _plans(
        self, constraints: Constraints, reward: float, slack: float, children: Sequence[int]
    ) -> Iterator[_Plan]:
        """Required parents come first, and rewarded ones next: until then no bound can close.

        Columns with few rare rows come last, where the walk spends most of its time.
        """
        variable, column = self._rows.variable, np.argsort(self._rows.variable)
        constraints = constraints.limited_to(self._max_parents)
        arrows = self.arrows + reward * constraints.neighbours()
        groups: dict[tuple[tuple[int, ...], ...], dict[int, Floats]] = defaultdict(dict)
        for child in children:
            for required, allowed in constraints.parent_cases(child):
                own = np.where(allowed, arrows[child], -np.inf)
                rewarded = np.setdiff1d(np.flatnonzero(own > 0), required)
                key = tuple(column[required].tolist()), tuple(column[rewarded].tolist())
                groups[key][column[child]] = own[variable]
        by_rare_rows = np.argsort(
            -np.diff(self._counted.indicators.rare_start), kind="stable"
        ).tolist()
        for (first, second), rows_by_child in groups.items():
            gains = np.full((self._n, self._n), -np.inf)
            gains[:, list(rows_by_child)] = np.transpose(list(rows_by_child.values()))
            useful = [c for c in by_rare_rows if gains[c].max() > -np.inf]
            order = np.array(list(dict.fromkeys([*first, *second, *useful])), np.int64)
            rewards = np.vstack([gains[order].clip(min=0), np.zeros(self._n)])
            yield _Plan(
                np.array(list(rows_by_child)),
                order,
                len(first),
                gains,
                bonus=np.ascontiguousarray(rewards[::-1].cumsum(axis=0)[::-1]),
                max_parents=constraints.max_parents[variable],
                ceiling=self._ceiling,
                fewest_states=float(self._rows.arity[order].min(initial=2)),
                slack=float(slack),
            )

    def _sample(
        self,
        plan: _Plan,
        rivals: Families | None,
        most_seconds: float,
        largest: int = MOST_MEMBERS + 1,
    ) -> float:
        task = _Task(0, 1, 0, largest, _SAMPLES_A_SIZE, most_seconds)
        families, seconds = self._run(plan, self._rivals(plan, rivals), task).totals
        seconds += _SECONDS_A_FAMILY * families
        return seconds if seconds <= most_seconds else np.inf

    def _small_families(self, plan: _Plan) -> Families | None:
        largest, tasks = plan.required + _RIVAL_PARENTS, self._watch.threads
        found = self._list(plan, self._rivals(plan, None), 0, largest, tasks)
        return None if found is None else undominated(found, plan.slack)

    def _rivals(self, plan: _Plan, families: Families | None) -> _Rivals:
        n = self._n
        if families is None:
            return _Rivals(np.zeros(n * n + 1, np.int64), np.empty((0, 1), np.uint16), np.empty(0))
        place = np.full(n + 1, -1)
        place[plan.order] = np.arange(len(plan.order))
        key = place[families.parents].max(axis=1) * n + families.child
        order = np.argsort(key, kind="stable")
        start = np.searchsorted(key[order], np.arange(n * n + 1))
        return _Rivals(start, families.parents[order], families.score[order])

    def _list(
        self, plan: _Plan, rivals: _Rivals, smallest: int, largest: int, tasks: int
    ) -> Families | None:
        def run(number: int) -> _Found:
            found = self._run(plan, rivals, _Task(number, tasks, smallest, largest, np.inf, np.inf))
            if found.totals[1] == np.inf:
                raise MemoryError
            self._watch.report(sets_scored=pairs * next(done) // tasks, sets_to_score=pairs)
            return found

        # Progress counts the sets of two whose supersets are done.
        done, pairs = itertools.count(1), math.comb(len(plan.order), 2)
        child, parents, score, _ = zip(*self._watch.map(run, range(tasks)), strict=True)
        if self._watch.stopped:
            return None
        width = max(own.shape[1] for own in parents)
        padded = [
            np.pad(own, ((0, 0), (0, width - own.shape[1])), constant_values=self._n)
            for own in parents
        ]
        return sorted_families(self._n, np.hstack(child), np.vstack(padded), np.hstack(score))[0]

    def _run(self, plan: _Plan, rivals: _Rivals, task: _Task) -> _Found:
        """The seconds are infinite if there was no room for the cells."""
        if not hasattr(self._local, "table"):
            self._local.table = new_contingency(self._counted)
        room, width = _FIRST_ROOM, max(1, min(self._n, MOST_MEMBERS))
        while True:
            child, parents = np.empty(room, np.int64), np.empty((room, width), np.uint16)
            found, path = (
                _Found(child, parents, np.empty(room), np.zeros(2)),
                _new_path(plan, self._n),
            )
            count = _walk(self._local.table, plan, rivals, task, path, found, self._watch.stop)
            if count + self._n < room:
                break
            room *= 8
        used = int((parents[:count] < self._n).sum(axis=1).max(initial=1))
        parents, score = parents[:count, :used].copy(), found.score[:count].copy()
        return _Found(child[:count].copy(), parents, score, found.totals)


def _fits_given_all_others(rows: Rows) -> Floats:
    """−N H(X | all others) for each column. The rows are distinct, so each is a cell of all."""

    def refined(cell: Ints, by: Ints | Shorts) -> Ints:
        if cell.max() + 1 == len(cell):
            return cell
        return np.unique(cell * (int(by.max()) + 1) + by, return_inverse=True)[1]

    weight, together = rows.weight * rows.unit, np.zeros(len(rows.weight), np.int64)
    before = itertools.accumulate(rows.codes[:-1], refined, initial=together)
    after = list(itertools.accumulate(rows.codes[:0:-1], refined, initial=together))[::-1]
    cells = map(refined, before, after)
    return np.array([weight @ np.log(weight / np.bincount(c, weight)[c]) for c in cells])


def _new_path(plan: _Plan, n: int) -> _Path:
    depths, root, required = min(n, MOST_MEMBERS) + 2, plan.required, plan.order[: plan.required]
    fit, ceiling, prior, best, most_cells = np.empty((5, max(depths, root + 1), n))
    ceiling[root], best[root], most_cells[root] = plan.ceiling, -np.inf, np.inf
    prior[root] = plan.arrows[required].sum(axis=0)
    children = np.empty((len(fit), n + 1), np.int64)
    children[root, : 1 + len(plan.children)] = len(plan.children), *plan.children
    return _Path(
        place=np.arange(1, len(fit) + 1),
        inside=np.isin(np.arange(n + 1), [*required, n]),
        value=np.empty(len(fit)),
        open=children,
        fit=fit,
        ceiling=ceiling,
        prior=prior,
        best=best,
        most_cells=most_cells,
        weight=np.ones(len(fit)),
        reached=np.zeros(len(fit)),
        random=random_state(),
    )


@kernel
def _walk(
    table: Contingency,
    plan: _Plan,
    rivals: _Rivals,
    task: _Task,
    path: _Path,
    found: _Found,
    stop: Flags,
) -> int:
    """Visit every open set, and return how many families were found.

    The member that the set of `depth` members gained next is at `path.place[depth] − 1` in the
    order. Each step tries the next column: if a child stays open with it, the table is split, the
    children are scored, and the walk descends. With no column left, it goes back up.
    """
    depth, count, pairs, root = int64(0), int64(0), int64(0), plan.required
    while depth < root and split_by(table, depth, plan.order[depth]):
        depth += 1
    room = depth == root
    if room:
        _begin(table, path, root)
        count = _score_children(table, plan, task, path, root, found, count)
    while room and not stop[0] and found.totals[1] <= task.most_seconds:
        place = path.place[depth]
        if place == len(plan.order) or depth == task.largest or not path.open[depth, 0]:
            if depth == root:
                break
            depth = _ascend(table, path, depth)
            continue
        path.place[depth] += 1
        pairs += depth == root + 1
        if depth == root + 1 and pairs % task.tasks != task.number:
            continue
        table.work[0] = 0.0
        stays_open = _keep_open(table, plan, rivals, path, depth)
        found.totals[1] += path.weight[depth] * table.work[0]
        if stays_open and _is_sampled(task, path, depth + 1):
            table.work[0] = 0.0
            room = count + len(path.inside) <= len(found.score)
            room = room and _descend(table, plan, path, depth)
            if room:
                depth += 1
                count = _score_children(table, plan, task, path, depth, found, count)
                found.totals[1] += path.weight[depth] * table.work[0]
    while depth:
        depth = _ascend(table, path, depth)
    found.totals[1] += 0.0 if room else np.inf
    return count


@step
def _begin(table: Contingency, path: _Path, root: int) -> None:
    path.place[root], path.value[root] = root, set_value(table, root)
    for column in range(path.fit.shape[1]):
        path.fit[root, column] = fit_of(table, root, column, -np.inf)


@step
def _keep_open(table: Contingency, plan: _Plan, rivals: _Rivals, path: _Path, depth: int) -> bool:
    """List the children that no bound closes when the set gains its next column."""
    place, kept, n = path.place[depth] - 1, 0, path.fit.shape[1]
    column = plan.order[place]
    cells, entropy = table.cells[depth] * table.rows.arity[column], -path.fit[depth, column]
    path.inside[column] = True
    for child in path.open[depth, 1 : 1 + path.open[depth, 0]]:
        prior = path.prior[depth, child] + plan.arrows[column, child]
        if prior == -np.inf or depth >= plan.max_parents[child]:
            continue
        gain = min(entropy, path.ceiling[depth, child] - path.fit[depth, child])
        most_cells = min(
            path.most_cells[depth, child], _most_cells(table, plan, child, column, gain)
        )
        reach = path.ceiling[depth, child] - penalty_of(table, child, cells) + prior
        reach += plan.bonus[place + 1, child] + plan.slack
        if cells >= most_cells or reach <= path.best[depth, child]:
            continue
        best = _best_rival(table, rivals, path, place * n + child, path.best[depth, child])
        if reach > best:
            kept += 1
            path.open[depth + 1, kept], path.most_cells[depth + 1, child] = child, most_cells
            path.prior[depth + 1, child], path.best[depth + 1, child] = prior, best
    path.inside[column], path.open[depth + 1, 0] = False, kept
    table.work[0] += _SECONDS_A_TEST * (2 + path.open[depth, 0])
    return kept > 0


@step
def _most_cells(table: Contingency, plan: _Plan, child: int, parent: int, gain: float) -> float:
    """From how many cells on a parent that adds at most `gain` to the fit cannot pay for itself."""
    if table.score.ess:
        return np.inf
    earned = gain + plan.arrows[parent, child] + plan.slack
    return (
        earned / penalty_of(table, child, 1 - 1 / table.rows.arity[parent]) if earned > 0 else 0.0
    )


@step
def _best_rival(table: Contingency, rivals: _Rivals, path: _Path, key: int, best: float) -> float:
    for rival in range(np.uint64(rivals.start[key]), np.uint64(rivals.start[key + 1])):
        if rivals.score[rival] <= best:
            break
        inside = True
        for place in range(rivals.parents.shape[1]):
            inside &= path.inside[rivals.parents[rival, place]]
        table.work[0] += _SECONDS_A_TEST / 2
        if inside:
            return float(rivals.score[rival])
    return best


@step
def _is_sampled(task: _Task, path: _Path, depth: int) -> bool:
    """An estimate follows ever fewer of the sets of one size, and weighs those the more."""
    weight = path.weight[depth - 1]
    path.reached[depth] += weight
    path.weight[depth] = max(weight, path.reached[depth] / task.samples)
    return bool(uniform(path.random) * path.weight[depth] < weight)


@step
def _descend(table: Contingency, plan: _Plan, path: _Path, depth: int) -> bool:
    """Add the next column. Its entropy is now known exactly, which may close more children."""
    column, kept = plan.order[path.place[depth] - 1], 0
    if depth == MOST_MEMBERS or not split_by(table, depth, column):
        return False
    path.inside[column], path.place[depth + 1] = True, path.place[depth]
    path.value[depth + 1] = set_value(table, depth + 1)
    fit, longer_fit = path.fit[depth], path.fit[depth + 1]
    for other in range(len(fit)):
        longer_fit[other] = fit[other]
    entropy = path.value[depth] - path.value[depth + 1]
    for child in path.open[depth + 1, 1 : 1 + path.open[depth + 1, 0]]:
        most_cells = _most_cells(table, plan, child, column, entropy)
        path.most_cells[depth + 1, child] = min(path.most_cells[depth + 1, child], most_cells)
        if table.cells[depth + 1] < most_cells:
            kept += 1
            path.open[depth + 1, kept] = child
    path.open[depth + 1, 0] = kept
    return True


@step
def _ascend(table: Contingency, path: _Path, depth: int) -> int:
    merge(table, depth - 1)
    path.inside[table.member[depth - 1]] = False
    return depth - 1


@step
def _score_children(
    table: Contingency, plan: _Plan, task: _Task, path: _Path, depth: int, found: _Found, count: int
) -> int:
    """Score the set for each open child, and note the families that beat their known subsets."""
    n, kept, cells = path.fit.shape[1], 0, table.cells[depth]
    reported = depth >= task.smallest and (depth > plan.required + 1 or task.number == 0)
    for child in path.open[depth, 1 : 1 + path.open[depth, 0]]:
        cost = penalty_of(table, child, cells) - path.prior[depth, child]
        needed = path.best[depth, child] + cost - plan.slack
        path.ceiling[depth, child], own_ceiling = _ceilings(table, plan, depth, child)
        longer = penalty_of(table, child, cells * (plan.fewest_states - 1))
        stays = path.ceiling[depth, child] - longer + plan.bonus[path.place[depth], child] > needed
        kept += stays
        path.open[depth, kept] = child if stays else path.open[depth, kept]
        # Only the second bound needs a fit that is too low to beat the subsets.
        floor = -np.inf if stays and not table.score.ess else needed
        fit = fit_of(table, depth, child, floor) if own_ceiling >= floor else -np.inf
        if fit > -np.inf:
            path.fit[depth, child], score = fit, fit - cost
            lead = score - tie_margin(score, path.value[plan.required], n) - path.best[depth, child]
            path.best[depth, child] = score if lead > 0 else path.best[depth, child]
            if lead > -plan.slack and reported:
                _note(plan, path, depth, child, score, found, count)
                count += task.samples == np.inf
    path.open[depth, 0] = kept
    return count


@step
def _ceilings(table: Contingency, plan: _Plan, depth: int, child: int) -> tuple[float, float]:
    """On the child's fit given any superset of the set in hand, and given that set itself.

    Under BDeu, with α for each parent configuration, the first row that shows a state there has a
    probability of at most 1 / r. After another state has been seen, it is at most α / (r (1 + α)).
    """
    if not table.score.ess:
        return plan.ceiling[child], 0.0
    occupied = occupied_with(table, child)
    ceiling = -occupied * math.log(table.rows.arity[child])
    surprises = occupied - table.found[0] - table.found[1]
    return ceiling, ceiling - surprises * math.log1p(table.cells[depth] / table.score.ess)


@step
def _note(
    plan: _Plan, path: _Path, depth: int, child: int, score: float, found: _Found, count: int
) -> None:
    found.totals[0] += path.weight[depth]
    found.child[count], found.score[count] = child, score
    for k in range(found.parents.shape[1]):
        found.parents[count, k] = plan.order[path.place[k] - 1] if k < depth else path.fit.shape[1]
