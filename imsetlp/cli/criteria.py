"""The options that choose the criterion and its priors."""

import functools
import math
from typing import Any

import click

from imsetlp.cli.decorating import Command, with_options


def _numbers_by_name(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> object:
    try:
        if len(given) == 1 and "=" not in given[0]:
            return float(given[0])
        pairs = [(name, float(x)) for name, x in (item.rsplit("=", 1) for item in given)]
    except ValueError:
        raise click.BadParameter("give one number, or NAME=NUMBER for each column") from None
    return _each_once(pairs) or None


def _each_once(pairs: list[tuple[Any, float]]) -> dict[Any, float]:
    values = dict(pairs)
    for key, value in pairs:
        if value != values[key] and not math.isnan(value):
            raise click.BadParameter(f"{key!r} is given both {value:g} and {values[key]:g}")
    return values


def _number_or_file(_context: click.Context, _option: click.Parameter, given: str | None) -> object:
    try:
        return given and float(given)
    except ValueError:
        return given


_BY_NAME: dict[str, Any] = {"metavar": "X|NAME=X", "multiple": True, "callback": _numbers_by_name}
_NUMBER: dict[str, Any] = {"metavar": "X", "type": float}
_FILE: dict[str, Any] = {"metavar": "FILE"}
PARAMETERS: dict[str, tuple[dict[str, Any], str]] = {
    "ess": (_NUMBER, "bdeu, bde, bds, lml, mixed: the equivalent sample size.  [default: 1]"),
    "prior_network": (_FILE, "bde: the prior network, as a BIF file."),
    "prior_smoothing": (_NUMBER, "bde: the share of the uniform distribution to mix in."),
    "numbered_states": (
        {"is_flag": True, "default": None},
        "bde: the data code each state by its place in the network, from 0.",
    ),
    "alpha": (
        {"metavar": "X|FILE", "callback": _number_or_file},
        'lml: the hyper-potential, as a constant or a table with a column "alpha".',
    ),
    "cases": (_FILE, "lml: a table of imaginary cases to add to the constant."),
    "case_weights": ({"metavar": "NAME"}, "lml: the column of the cases' weights."),
    "alpha_mu": (_NUMBER, "bge: the prior mean's weight in rows.  [default: 1]"),
    "alpha_w": (_NUMBER, "bge: the degrees of freedom.  [default: variables + 2]"),
    "prior_mean": (_BY_NAME, "bge.  [default: the sample mean]"),
    "prior_variance": (_BY_NAME, "bge.  [default: the sample variances]"),
    "prior_covariance": (_FILE, "bge: the prior covariance, as a labelled CSV matrix."),
    "prior_scale": (_FILE, "bge: the matrix T, in the same form."),
    "normal_scores": (
        {"is_flag": True, "default": None},
        "The default, or mixed: score the ranks of the measurements, for skewed columns.",
    ),
}
_EDGE: dict[str, Any] = {"type": (str, str, float), "multiple": True}
_OPTIONS = [
    click.option(
        "--score",
        metavar="NAME",
        help="bdeu, bde, lml, bge, mixed, bic, aic, loglik, qnml, k2, bds or fnml.  "
        "[default: bdeu, bge or mixed, as suits the table, with a cost on each edge]",
    ),
    *(
        click.option(f"--{name.replace('_', '-')}", help=text, **form)
        for name, (form, text) in PARAMETERS.items()
    ),
    click.option("--edge-cost", help="Subtract X from the score for each edge.", **_NUMBER),
    click.option("--edge-prior", metavar="A B P", help="An edge's prior probability.", **_EDGE),
    click.option("--arrow-prior", metavar="A B P", help="That of the arrow A -> B.", **_EDGE),
]


def _criterion(options: dict[str, Any]) -> object:
    """Take the criterion's options out of `options`. None if they say nothing."""
    from imsetlp.scores.catalogue import criterion_named, criterion_taking
    from imsetlp.scores.defaults import DefaultScore
    from imsetlp.scores.structure import StructurePrior

    name, cost = options.pop("score"), options.pop("edge_cost")
    given = {key: value for key in PARAMETERS if (value := options.pop(key)) is not None}
    edges, arrows = (
        _each_once([((a, b), p) for a, b, p in options.pop(key)])
        for key in ("edge_prior", "arrow_prior")
    )
    prior = None
    if cost is not None:
        prior = StructurePrior(cost, edges, arrows)
    elif edges or arrows:
        prior = StructurePrior(edges=edges, arrows=arrows)
    if name is not None:
        return criterion_named(name.lower(), structure_prior=prior, **given)
    if given.keys() == {"normal_scores"}:
        return DefaultScore(structure_prior=prior, normal_scores=True)
    return criterion_taking(structure_prior=prior, **given) if given else prior


def criterion_options(command: Command) -> Command:
    """Add --score and the priors' options. They arrive as one argument, `score`."""

    @functools.wraps(command)
    def with_criterion(**options: Any) -> Any:
        score = _criterion(options)
        return command(score=score, **options)

    return with_options(with_criterion, _OPTIONS)
