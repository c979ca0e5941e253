"""Cross-validation of the whole of learning and fitting."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from imsetlp.data import DiscreteColumn, ReadingOptions, Table, read_table
from imsetlp.data.labels import label_of, quoted
from imsetlp.data.table import Column, blanks_of
from imsetlp.errors import InputError, check_whole, located
from imsetlp.learn import learn
from imsetlp.networks.fitted import FittedNetwork, fit
from imsetlp.networks.inference.rows import Rows
from imsetlp.report.words import shown
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.scores.catalogue import Score, accepted_by
from imsetlp.scores.columns import weights_of, with_states

_MOST_CASES = 2**53  # Counts are held as floats, which are exact up to here.


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """How well networks predict rows that they have not seen.

    Each of the `folds` has its held-out `cases`, the `status` and `arrows` of the network that was
    learnt without them, its `measures`, and as a `baseline` those of a network with no arrows.
    """

    target: str | None
    seed: int
    folds: list[dict[str, Any]]

    @property
    def measures(self) -> dict[str, float]:
        """Over all the held-out cases."""
        return self._pooled("measures")

    @property
    def baseline(self) -> dict[str, float]:
        return self._pooled("baseline")

    @property
    def errors(self) -> dict[str, float]:
        """The standard error of each measure, from its spread over the folds."""
        return self._by_fold("measures").sem().to_dict()  # type: ignore[return-value]

    def to_frame(self) -> pd.DataFrame:
        columns = {"network": self.measures, "error": self.errors, "no arrows": self.baseline}
        return pd.DataFrame(columns)

    def to_dict(self) -> dict[str, Any]:
        """In the plain types of JSON."""
        summary = {"errors": self.errors, "baseline": self.baseline, "folds": self.folds}
        return {"target": self.target, "seed": self.seed, **self.measures, **summary}

    def __repr__(self) -> str:
        subject = "whole rows" if self.target is None else shown(self.target)
        cases = sum(fold["cases"] for fold in self.folds)
        optimal = sum(fold["status"] == "optimal" for fold in self.folds)
        return (
            f"Cross-validation of {subject}: {len(self.folds)} folds, {cases:,.10g} cases\n"
            f"{self.to_frame().to_string(float_format='{:.4g}'.format)}\n"
            f"The network was proved optimal in {optimal} of the {len(self.folds)} folds."
        )

    def _by_fold(self, key: str) -> pd.DataFrame:
        return pd.DataFrame([fold[key] for fold in self.folds])

    def _pooled(self, key: str) -> dict[str, float]:
        cases, pooled = [fold["cases"] for fold in self.folds], {}
        for name, values in self._by_fold(key).items():
            power = 2 if name == "rmse" else 1
            pooled[str(name)] = float(np.average(values**power, weights=cases) ** (1 / power))
        return pooled


def cross_validate(
    data: object,
    target: str | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
    score: Score = None,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> CrossValidation:
    """Learn and fit a network without each fold of the rows in turn, and test it on that fold.

    Args:
        data: A table, in any form that `learn` takes.
        target: The variable to predict from the others. With none, whole rows are scored.
        folds: How many parts the rows are dealt into.
        seed: For dealing the rows, and as in `learn`.
        score: As in `learn`.
        progress: Called with the number of folds that are done, and the number in all.
        **options: Those of `learn`, such as `knowledge`, `time_limit` and how to read the table.

    >>> days = {"rain": ["y", "n"] * 20, "wet": ["y", "n"] * 20}
    >>> cross_validate(days, "wet").measures["accuracy"]
    1.0
    """
    folds, seed = check_whole("folds", folds, least=2), check_whole("seed", seed, least=0)
    reading = {key: options.pop(key) for key in ReadingOptions.__annotations__ if key in options}
    table = read_table(data, accepted_by(score), blanks=True, **reading)
    table.require_real_rows("cross-validation")
    if table.has_interventions or table.reading.get("lags"):
        raise InputError(
            f"{table.source}: cross-validation needs rows that are independent and alike, "
            "so it takes neither --interventions nor --lags"
        )
    column = None if target is None else _column_named(table, target)
    target, records = None if column is None else column.name, []
    for number, (training, held_out) in enumerate(_splits(table, column, folds, seed), 1):
        with located(f"fold {number}"):
            result = learn(training, score=score, seed=seed, **options)
            if result.status == "interrupted":
                raise KeyboardInterrupt
            network = result.fit()
            bare = fit(training, dict.fromkeys(table.names, ()), score=result.criterion)
        record: dict[str, Any] = {"status": result.status, "arrows": len(result.dag.arrows)}
        for key, own in (("measures", network), ("baseline", bare)):
            record[key] = _measures(own, held_out, target)
        records.append({"cases": float(weights_of(held_out).sum()), **record})
        if progress:
            progress(number, folds)
    return CrossValidation(target, seed, records)


def _column_named(table: Table, name: str) -> Column:
    if label_of(name) not in table.names:
        raise InputError(f"{table.source}: it has no column {name!r}; it has {quoted(table.names)}")
    return table.columns[table.names.index(label_of(name))]


def _splits(
    table: Table, target: Column | None, folds: int, seed: int
) -> Iterator[tuple[Table, Table]]:
    """The training and the held-out rows of each fold. Rows that lack the target only train.

    The cases are shuffled, put in the order of the target's states, and dealt out in turn. A whole
    weight counts that many cases, so a row of counts is shared among the folds.
    """
    weights = weights_of(table)
    counted = not (weights % 1).any() and weights.sum() <= _MOST_CASES
    cases = (weights if counted else weights > 0).astype(np.int64)
    if target:
        cases[blanks_of(target)] = 0
    if cases.sum() < folds:
        raise InputError(f"{table.source}: {cases.sum():,} cases are too few for {folds:,} folds")
    random = np.random.default_rng(seed)
    shares: Iterable[Ints]
    if cases.max() > 1:
        # An even share of each count would make every fold a copy of the training rows.
        shares = random.multinomial(cases, np.full(folds, 1 / folds)).T
        if not shares.any(axis=1).all():
            raise InputError(f"{table.source}: its cases are too few to fill {folds:,} folds")
    else:
        order = random.permutation(np.flatnonzero(cases))
        if isinstance(target, DiscreteColumn):
            order = order[np.argsort(target.codes[order], kind="stable")]
        shares = (np.bincount(order[k::folds], minlength=table.rows) for k in range(folds))
    for share in shares:
        held = np.asarray(share * (1 if counted else weights), np.float64)
        yield _weighted(table, weights - held), _weighted(table, held)


def _weighted(table: Table, weights: Floats) -> Table:
    """Each category keeps all its states, so one that training lacks has the prior's weight."""
    part = table.at(np.flatnonzero(weights))
    return part if table.weights is None else replace(part, weights=weights[weights > 0])


def _measures(network: FittedNetwork, table: Table, target: str | None) -> dict[str, float]:
    rows = Rows.of(with_states(table, network.states))

    def mean(values: Any) -> float:
        return float(np.average(values, weights=rows.weights))

    if target is None:
        return {"log_likelihood": mean(network.log_of_each(rows))}
    others = [name for name in rows.columns if name != target]
    answers, truth = network.conditional(target, rows.at(slice(None), others)), rows.columns[target]
    if target in network.states:
        chances = answers[np.arange(len(rows)), truth].clip(np.finfo(float).tiny)
        return {
            "accuracy": mean(answers.argmax(axis=1) == truth),
            "log_loss": -mean(np.log(chances)),
        }
    misses = answers[:, 0] - truth
    return {"rmse": math.sqrt(mean(misses**2)), "mae": mean(abs(misses))}
