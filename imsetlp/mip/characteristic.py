"""The programme in the characteristic imset, c(S) = 1 − Σ_{T⊇S} u(T) for |S| ≥ 2.

Only the sets that a family contains are columns. The specific rows are those of the families' own
arcs, so an integer point is a network of these families, whichever were pruned or forbidden.
"""

import numpy as np
from scipy.sparse import csr_array

from imsetlp.errors import InputError
from imsetlp.mip.imset import ImsetFormulation
from imsetlp.mip.lattice import Lattice, subsets_within
from imsetlp.mip.model import Column, Model, column_name, distinct
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.families import Families, LocalScores
from imsetlp.solvers.incumbent import tolerance

# Departures from score equivalence may use up this share of the tolerance of a proof.
_MISFIT_SHARE = 0.25


def characteristic_formulation(scores: LocalScores) -> ImsetFormulation:
    """The programme for these families, provided that their scores are score equivalent."""
    families = scores.families
    lattice, first = Lattice(families), families.n + 1
    base = families.score[families.worst]
    t = _set_function(scores, lattice, families.score - base[families.child])
    contains = _inclusions(lattice)
    parity = np.array([(-1.0) ** len(members) for members in lattice.sets])
    moebius = csr_array(-contains.T * parity * parity[:, None])
    # c is zero at the empty set, and one at each variable.
    to_w, origin = moebius[:, first:], moebius[:, 1:first].sum(axis=1)
    columns = [
        Column(column_name("c", members), cost, 0, 1)
        for members, cost in zip(lattice.sets[first:], (-t @ to_w).tolist(), strict=True)
    ]
    model = Model(columns, float(base.sum() - t @ origin), [])
    from_families = (contains[lattice.head] - contains[lattice.tail]).T.tocsr()[first:]
    formulation = ImsetFormulation(
        scores, model, lattice, to_w, origin, from_families, np.zeros(len(columns))
    )
    model.rows += distinct(
        formulation.class_row(nodes, "==", 0, "equality") for nodes in lattice.parts()
    )
    return formulation


def _inclusions(lattice: Lattice) -> csr_array:
    """A matrix with a 1 at [set, subset] for each subset of each set."""
    subsets = [[lattice.index[s] for s in subsets_within(members)] for members in lattice.sets]
    starts = np.cumsum([0, *map(len, subsets)])
    return csr_array((np.ones(starts[-1]), np.concatenate(subsets), starts))


def _set_function(scores: LocalScores, lattice: Lattice, gain: Floats) -> Floats:
    """A value for each set, such that each family's gain is the difference along its arc."""
    neighbours: list[list[tuple[int, float]]] = [[] for _ in lattice.sets]
    for tail, head, step in zip(lattice.tail, lattice.head, gain.tolist(), strict=True):
        neighbours[tail].append((head, step))
        neighbours[head].append((tail, -step))
    value: dict[int, float] = {}
    for root in range(lattice.size):
        reached = [] if root in value else [root]
        value.setdefault(root, 0.0)
        for node in reached:
            for other, step in neighbours[node]:
                if other not in value:
                    value[other] = value[node] + step
                    reached.append(other)
    t = np.array([value[node] for node in range(lattice.size)])
    _check_equivalent(
        scores.names, scores.families, np.abs(t[lattice.head] - t[lattice.tail] - gain)
    )
    return t


def _check_equivalent(names: tuple[str, ...], families: Families, misfit: Floats) -> None:
    ceiling = float(families.score[families.best].sum())
    if families.best_of_each(misfit).sum() > _MISFIT_SHARE * tolerance(ceiling):
        raise InputError(
            "the characteristic formulation needs score-equivalent local scores, but those of "
            f"{names[families.child[misfit.argmax()]]!r} are off by {misfit.max():.2g}; "
            "use --formulation family (formulation='family')"
        )
