"""The distribution after an intervention, if another DAG of the class is the causal one.

All the DAGs of a class share the fitted joint distribution. Where covered arrows can be turned in
closed form, that gives the other DAG's own parameters. Otherwise its answer comes from adjusting
for the parents that it gives to the variables that are set.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imsetlp.graphs import DAG, covered_reversals
from imsetlp.graphs.reachability import ancestors
from imsetlp.networks.inference.component import normal_points
from imsetlp.networks.inference.conditioning import Distribution, Model, conditioned, evidence_of
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.elimination import check_cells
from imsetlp.networks.inference.parameters import DRAW, Linear, Probabilities

# The values at which the measurements among those parents are taken, in each run.
_ADJUSTING_POINTS = 64


def intervened(
    model: Model, causal: DAG, targets: Sequence[str], given: Columns, do: Columns, seed: int
) -> Distribution:
    """`causal` is equivalent to the model's DAG. `given` holds the evidence and the column DRAW."""
    if causal is model.dag or all(causal.parents[name] == model.dag.parents[name] for name in do):
        return conditioned(model, targets, {**given, **do}, seed, cut=do)
    affected = set(ancestors(causal.children, do))
    if affected.isdisjoint([*targets, *given]):
        return conditioned(model, targets, given, seed)
    if turned := _turned(model, causal):
        return conditioned(turned, targets, {**given, **do}, seed, cut=do)
    unaffected = [name for name in given if name not in affected]
    columns, log_weights, exact = _parent_values(model, causal, given, do, unaffected, seed)
    found = _adjusted(model, causal, targets, columns, list(do), seed)
    found = found._replace(log_evidence=found.log_evidence + log_weights)
    return found._replace(exact=found.exact and exact).mixed(len(given[DRAW]))


def _turned(model: Model, causal: DAG) -> Model | None:
    """The same distribution along the other DAG, or None if that needs another kind of family."""
    changed: dict[str, Any] = {}
    for arrow in covered_reversals(model.dag, causal):
        tail, head = (changed.get(name) or model.families[name] for name in arrow)
        if type(tail) is not type(head) or not isinstance(tail, Probabilities | Linear):
            return None
        changed.update(zip(arrow, tail.reversed(head), strict=True))  # type: ignore[arg-type]
    return Model(causal, model.states, lambda name: changed.get(name) or model.families[name])


def _parent_values(
    model: Model, causal: DAG, given: Columns, do: Columns, unaffected: list[str], seed: int
) -> tuple[Columns, NDArray[Any], bool]:
    """Rows for the values of the unknown parents, their log weights, and whether that is all.

    A category takes each of its states. A measurement takes points of the normal distribution with
    its mean and variance, given what comes before it, and the weights undo that choice.
    """
    columns = {**given, **do}
    order = [name for name in causal.topological_order if name in do]
    steps = list(dict.fromkeys(m for name in order for m in (*causal.parents[name], name)))
    unknown = [name for name in steps if name not in columns]
    measurements = [name for name in unknown if name not in model.states]
    points = max(_ADJUSTING_POINTS, 4 * len(measurements)) if measurements else 1
    shape = [len(given[DRAW]), points, *(len(model.states.get(name, [name])) for name in unknown)]
    check_cells("adjusting for the parents of what is set", shape)
    row, point, *codes = np.indices(shape).reshape(len(shape), -1)
    columns = {name: values[row] for name, values in columns.items()}
    columns.update(zip(unknown, codes, strict=True))
    log_weights = np.zeros(len(row))
    for place, name in enumerate(measurements):
        earlier = {m: columns[m] for m in (DRAW, *unaffected, *steps[: steps.index(name)])}
        mean, deviation = conditioned(model, [name], earlier, seed).moments[:, 0].T
        noise = normal_points(len(measurements), points, seed)[place, point]
        columns[name] = mean + deviation * noise
        log_weights += noise**2 / 2 + np.log(deviation * math.sqrt(2 * math.pi))
    return columns, log_weights, not measurements


def _adjusted(
    model: Model, causal: DAG, targets: Sequence[str], columns: Columns, do: list[str], seed: int
) -> Distribution:
    """The targets in each row, whose evidence is P(row) / Π P(what is set | its parents)."""
    found = conditioned(model, [name for name in targets if name not in columns], columns, seed)
    terms = [(1, evidence_of(model, columns, seed))]
    for name in do:
        parents = {m: columns[m] for m in (DRAW, *causal.parents[name])}
        terms.append((1, evidence_of(model, parents, seed)))
        terms.append((-1, evidence_of(model, parents | {name: columns[name]}, seed)))
    table, moments = found.table, found.moments
    # A target that is one of the parents has its row's value for certain.
    for axis, name in enumerate([name for name in targets if name in model.states], 1):
        if name in columns:
            each = [(table.T * (columns[name] == k)).T for k in range(len(model.states[name]))]
            table = np.stack(each, axis)
    for place, name in enumerate([name for name in targets if name not in model.states]):
        if name in columns:
            moments = np.insert(moments, place, np.outer(columns[name], [1, 0]), axis=1)
    return Distribution(
        np.asarray(sum(sign * term.log_evidence for sign, term in terms)),
        table,
        moments,
        found.exact and all(term.exact for _, term in terms),
        found.work + sum(term.work for _, term in terms),
    )
