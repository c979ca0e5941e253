"""The criteria by name, and the choice of one for a table."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, Unpack

from imsetlp.data import Accepts, ReadingOptions, Table, read_table
from imsetlp.errors import InputError, check_choice, located
from imsetlp.scores.columns import with_notes, with_states
from imsetlp.scores.conditioning import conditioned
from imsetlp.scores.criterion import NOT_SAVED, REMARKS, Criterion, is_not_saved
from imsetlp.scores.custom import LocalScore, SetScore, from_function
from imsetlp.scores.defaults import DefaultScore
from imsetlp.scores.discrete.dirichlet import K2, BDeu, BDs
from imsetlp.scores.discrete.nml import FNML, QNML
from imsetlp.scores.discrete.potentials import LML
from imsetlp.scores.discrete.prior_network import BDe
from imsetlp.scores.gaussian.bge import BGe
from imsetlp.scores.likelihood import AIC, BIC, LogLikelihood
from imsetlp.scores.mixed.criterion import Mixed
from imsetlp.scores.mixed.scales import with_scales
from imsetlp.scores.structure import StructurePrior

# A structure prior alone goes with the default criterion for the data.
Score: TypeAlias = Criterion | DefaultScore | StructurePrior | str | Callable[..., float] | None

CRITERIA: dict[str, type[Criterion]] = {
    kind.name: kind
    for kind in (BDeu, BDe, LML, BGe, Mixed, BIC, AIC, LogLikelihood, QNML, K2, BDs, FNML)
}


def criterion_named(name: str, **parameters: Any) -> Criterion:
    kind = CRITERIA[check_choice("score", name, CRITERIA)]
    if unknown := parameters.keys() - _parameters(kind):
        raise InputError(f"{_option(min(unknown))} does not apply to the score {name}")
    return kind(**parameters)


def criterion_taking(**parameters: Any) -> Criterion:
    """The first criterion that has these parameters: `ess` means BDeu, and `alpha_w` BGe."""
    for name, kind in CRITERIA.items():
        if parameters.keys() <= _parameters(kind):
            return criterion_named(name, **parameters)
    options = sorted(map(_option, parameters.keys() - {"structure_prior"}))
    raise InputError(f"no score takes all of {', '.join(options)}")


def criterion_from_settings(record: Mapping[str, Any] | None) -> Criterion:
    """The criterion that a saved result names under `settings["score"]`."""
    if record is None:
        raise InputError("the result names no criterion; give one with --score (score=)")
    try:
        parameters = {key: value for key, value in record.items() if key not in REMARKS}
        if (name := record["name"]) in (SetScore.name, LocalScore.name):
            raise InputError(f"the result does not hold its {name}; give a --score (score=)")
        if key := next((key for key, value in parameters.items() if is_not_saved(value)), None):
            raise InputError(
                f"the result does not hold its {key.replace('_', ' ')} "
                f"({parameters[key][NOT_SAVED]}); give --score {name} again, with "
                f"{_option(key)} and its other options"
            )
        if prior := parameters.get("structure_prior"):
            parameters["structure_prior"] = StructurePrior.from_settings(prior)
        return criterion_named(name, **parameters)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError("the result's criterion is damaged; give a --score (score=)") from None


def read_and_resolve(
    data: object, score: Score, threads: int | None = None, **reading: Unpack[ReadingOptions]
) -> tuple[Table, Criterion]:
    """Read a table, and settle the criterion for it."""
    return resolve(read_table(data, accepted_by(score), threads=threads, **reading), score)


def accepted_by(score: Score) -> Accepts:
    """The kind of column as which a table is read for this score."""
    chosen = _chosen(score)
    return "any" if isinstance(chosen, DefaultScore) else chosen.accepts


def resolve(table: Table, score: Score) -> tuple[Table, Criterion]:
    """Settle the criterion for a table that has no blanks. The table may gain states or notes."""
    if isinstance(criterion := _chosen(score), DefaultScore):
        with located(table.source):
            table = with_scales(table)
            criterion = criterion.for_table(table)
    table = with_states(table, criterion.prior_states())
    with located(table.source):
        if criterion.structure_prior:
            criterion.arrow_scores(table)  # It refuses a name that is not a column.
        criterion = criterion.for_table(table)
        table = with_notes(table, criterion.notes(table))
        return table, conditioned(criterion, table)


def _chosen(score: Score) -> Criterion | DefaultScore:
    if score is None or isinstance(score, StructurePrior):
        return DefaultScore(structure_prior=score)
    if isinstance(score, Criterion):
        return score.plain
    if isinstance(score, DefaultScore):
        return score
    if isinstance(score, type):
        raise InputError(f"score= takes an object such as {score.__name__}(), not its class")
    return from_function(score) if callable(score) else criterion_named(score)


def _parameters(kind: type[Criterion]) -> set[str]:
    return {field.name for field in dataclasses.fields(kind)}


def _option(parameter: str) -> str:
    return f"--{parameter.replace('_', '-')}"
