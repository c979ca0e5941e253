"""Fitting a graph's parameters, or those of each of a result's best networks."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Unpack

import numpy as np

from imsetlp.data import ReadingOptions, Table
from imsetlp.data.incomplete import with_cases_apart
from imsetlp.data.known import inherited
from imsetlp.errors import InputError, check_number
from imsetlp.graphs import DAG
from imsetlp.graphs.numbered import drawn_dags, numbered_parents
from imsetlp.interop.graphs import GraphSource
from imsetlp.interop.tables import with_isolated
from imsetlp.networks.fitted.averaged import AveragedNetwork, normalised
from imsetlp.networks.fitted.families import Estimate, Family
from imsetlp.networks.fitted.imputation import Imputer, filled_at_random, first_estimates
from imsetlp.networks.fitted.network import FittedNetwork
from imsetlp.networks.fitted.orientation import best_member
from imsetlp.networks.fitted.priors import Priors
from imsetlp.networks.fitted.source import FittingSource, fitting_source
from imsetlp.networks.inference.rows import Rows
from imsetlp.runtime.threads import one_blas_thread
from imsetlp.scores.catalogue import Score, resolve
from imsetlp.scores.columns import check_names, with_states
from imsetlp.scores.conditioning import rows_not_set


def fit(
    data: object, graph: GraphSource, *, score: Score = None, **reading: Unpack[ReadingOptions]
) -> FittedNetwork:
    """The posterior distribution of a graph's parameters. Rows with blanks count too.

    Args:
        data: A table, in any form that `learn` takes.
        graph: Anything that `read_graph` takes. A result, saved or not, also gives the defaults:
            its criterion, and the way in which its table was read. Its open edges are directed
            from categories to measurements, unless a logistic family predicts clearly better.
        score: The criterion whose prior to use. One that has none gives a weak prior.
        **reading: How to read the table: `na`, `missing`, `weights` and the others.

    >>> network = fit({"rain": ["y", "n", "n"], "wet": ["y", "n", "y"]}, {"rain": [], "wet": []})
    >>> network.table("rain")["probability"].to_dict()
    {'n': 0.625, 'y': 0.375}
    """
    source = fitting_source(graph)
    score = source.score(score)
    table = source.read(data, score, reading)
    [network] = _fit_each([with_isolated(source.dag, table.names)], table, score, source)
    return network


def average(
    data: object, result: GraphSource, *, score: Score = None, **reading: Unpack[ReadingOptions]
) -> AveragedNetwork:
    """Fit each of a result's best networks, and weigh it by its share of the list.

    If the result's posterior was sampled, its DAGs are fitted instead, and weighed by their draws.

    Args:
        data: The table from which the result was learnt. Another is refused.
        result: A result of `learn` with `top`, `within` or a sampled posterior, or its file.
        score: As for `fit`. It sets the parameters' prior, and leaves the shares as they are.
        **reading: How to read the table, as for `fit`.

    >>> from imsetlp import learn
    >>> days = {"rain": ["n"] * 6 + ["y"] * 3, "wet": ["n"] * 5 + ["y"] * 4}
    >>> average(days, learn(days, top=2))
    <AveragedNetwork: 2 networks on 2 variables, 9 cases>
    """
    source = fitting_source(result)
    if drawn := _draws_in(source.sampling):
        # The best network's score is then the one by which the table is recognised.
        source = replace(source, top=[{"parents": source.parents, "score": source.network_score}])
    elif not source.top:
        raise InputError(
            "averaging needs a list of networks; learn with --top K (top=), or with "
            "--sample-posterior (posterior='sample') until its chains agree"
        )
    shares, score = drawn or _shares_in(source.top), source.score(score)
    table = source.read(data, score, reading)
    if difference := _difference(table, source):
        raise InputError(
            f"{table.source} is not the table that gave the networks their shares: {difference}; "
            "average over that table, and then `update` with other rows"
        )
    networks = _fit_each([*shares], table, score, source, as_drawn=bool(drawn))
    return AveragedNetwork(tuple(networks), normalised(np.log([*shares.values()])))


def _fit_each(
    dags: Sequence[DAG], table: Table, score: Score, source: FittingSource, as_drawn: bool = False
) -> list[FittedNetwork]:
    """A DAG that was drawn from the posterior stands for itself, and not for its class."""
    table.require_real_rows("fitting")
    table.refuse_blanks_in_experiments()
    table = with_cases_apart(table)
    random = np.random.default_rng(0)  # The same table always gives the same network.
    filled, criterion = resolve(filled_at_random(table, random), score)
    table = with_states(table, criterion.prior_states())
    rows, priors, networks = Rows.of(table), Priors(filled, criterion.plain), []
    fitted = cache(lambda child, parents: priors.posterior(child, parents, rows))
    for dag in dags:
        check_names(table, dag)
        open_edges = () if as_drawn else source.open_edges_of(dag)
        with one_blas_thread():
            if source.stands_for_a_class and not as_drawn:
                dag = best_member(dag, priors, rows, source.constraints_on(dag), open_edges)
            estimate = priors.estimate(dag)
            if table.has_interventions:
                families = _on_rows_not_set(dag, estimate, filled)
            elif not rows.blanks:  # Networks share most of their families.
                families = {name: fitted(name, dag.parents[name]) for name in dag.topological_order}
            else:
                families = first_estimates(dag, estimate, rows, Rows.of(filled))
                families = Imputer(families, priors.states, rows, random).posterior(estimate)
        reading = inherited(filled.record())
        network = FittedNetwork(dag, families, reading, priors.record(), rows.total)
        networks.append(replace(network, open_edges=open_edges, knowledge=source.knowledge))
    return networks


def _on_rows_not_set(dag: DAG, estimate: Estimate, table: Table) -> dict[str, Family]:
    parts, rows_of = dict(zip(table.names, rows_not_set(table), strict=True)), cache(Rows.of)
    return {name: estimate(name, rows_of(parts[name])) for name in dag.topological_order}


def _draws_in(sampling: Mapping[str, Any]) -> Mapping[DAG, float]:
    """How often each DAG was drawn."""
    try:
        return Counter(drawn_dags(sampling["parent_sets"], sampling["draws"]) if sampling else ())
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError("the result's sample of networks is damaged") from None


def _shares_in(top: Sequence[Mapping[str, Any]]) -> dict[DAG, float]:
    """The networks whose share is not zero."""
    try:
        shares = {
            DAG(entry["parents"]): check_number("share", entry["share"], least=0) for entry in top
        }
    except (LookupError, TypeError, AttributeError):
        raise InputError("the result's list of networks is damaged") from None
    if not any(shares.values()):
        raise InputError("no network in the result's list has a share")
    return {dag: share for dag, share in shares.items() if share}


def _difference(table: Table, source: FittingSource) -> str | None:
    """How the table shows that it is not the one from which the result was learnt."""
    if table.blanks != (blanks := source.data.get("blanks", table.blanks)):
        return f"it has {table.blanks:,} blank cells, and that had {blanks:,}"
    if not table.blanks and source.criterion_is_known:
        table, criterion = resolve(table, source.score())
        arrows = criterion.arrow_scores(table)
        for entry in source.top:
            check_names(table, dag := DAG(entry["parents"]))
            found = math.fsum(
                criterion.local_score(table, child, parents) + arrows[child, parents].sum()
                for child, parents in enumerate(numbered_parents(dag, table.names))
            )
            if not math.isclose(found, entry["score"], rel_tol=1e-9, abs_tol=1e-4):
                return f"a network that scored {entry['score']:.4f} scores {found:.4f} on it"
    elif table.rows != (rows := source.data.get("rows", table.rows)):
        return f"it has {table.rows:,} rows, and that had {rows:,}"
    return None
