"""With at most one parent each, cluster rows give the optimum, and their multipliers need no LP."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from imsetlp.runtime.arrays import Flags
from imsetlp.scores.families import Families
from imsetlp.solvers.branch_and_cut.clusters import blank_clusters
from imsetlp.solvers.branch_and_cut.prices import Prices, prices_of


def forest_prices(families: Families, stop: Flags) -> Prices:
    """The dual solution of Edmonds (1967). Each variable's best score must be zero.

    A family is tight when its score plus its multipliers is zero. A group that tight families
    connect strongly, but none enters, is a cluster: its multiplier rises until one does.
    """
    n, value = families.n, families.score.copy()
    child, parent = families.child, families.parents[:, 0]
    members, y, groups = [np.empty((0, n), np.bool_)], [np.empty(0)], n + 2
    while not stop[0]:
        tight = value == 0
        graph = coo_array((tight[tight], (parent[tight], child[tight])), shape=(n + 1, n + 1))
        count, group = connected_components(graph, connection="strong")
        if count == groups:
            break
        groups, entering = count, np.flatnonzero(group[child] != group[parent])
        rise = np.full(count, np.inf)
        np.minimum.at(rise, group[child[entering]], -value[entering])
        value[entering] += rise[group[child[entering]]]
        raised = np.flatnonzero((rise > 0) & (rise < np.inf))
        members.append(raised[:, None] == group[:n])
        y.append(rise[raised])
    cuts = blank_clusters(sum(map(len, y)), n)
    cuts.label[:, :n] = np.concatenate(members)
    return prices_of(families, np.arange(families.size), cuts, np.concatenate(y))
