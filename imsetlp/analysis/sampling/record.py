"""A sampled posterior, as a result holds it."""

from itertools import permutations
from typing import Any

import numpy as np

from imsetlp.analysis.sampling.sampler import CHAINS, Sample
from imsetlp.result_parts import ArrowProbability, Posterior, Sampling

# The chains agree if no two of them differ by more than this on any arrow.
MOST_DISAGREEMENT = 0.1


def sampled_fields(found: Sample, names: tuple[str, ...]) -> dict[str, Any]:
    """The result's `sampling`, and its `posterior` if the chains agree."""
    disagreement = float(found.disagreement.max())
    agreed = disagreement <= MOST_DISAGREEMENT
    head, tail = divmod(int(found.disagreement.argmax()), len(names))
    parent_sets, places = {}, []
    for child, name in enumerate(names if agreed else ()):
        packed, place = np.unique(found.dags[:, child], axis=0, return_inverse=True)
        sets = np.unpackbits(packed, axis=1)
        parent_sets[name] = [[names[parent] for parent in np.flatnonzero(own)] for own in sets]
        places.append(place.ravel())
    sampling = Sampling(
        chains=CHAINS,
        steps=found.steps,
        error=float(found.error.max()),
        disagreement=disagreement,
        disputed=[names[tail], names[head]] if disagreement else [],
        agreed=agreed,
        parent_sets=parent_sets,
        draws=np.transpose(places).tolist(),
    )
    return {"sampling": sampling} | ({"posterior": _posterior(found, names)} if agreed else {})


def _posterior(found: Sample, names: tuple[str, ...]) -> Posterior:
    chance, error = found.probability.tolist(), found.error.tolist()
    return Posterior(
        arrows=[
            ArrowProbability(tail=tail, head=head, probability=chance[v][p], error=error[v][p])
            for (p, tail), (v, head) in permutations(enumerate(names), 2)
        ]
    )
