"""The score of a given graph."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Unpack

from imsetlp.data import ReadingOptions, Table
from imsetlp.data.series import past_of
from imsetlp.errors import InputError
from imsetlp.formats import EVALUATION
from imsetlp.graphs import DAG
from imsetlp.graphs.dag import parent_lists
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.interop.tables import with_isolated
from imsetlp.names import places
from imsetlp.report.text import evaluation_summary
from imsetlp.scores.catalogue import Score, read_and_resolve
from imsetlp.scores.columns import check_names
from imsetlp.scores.criterion import Criterion


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A graph's `score`, which is the sum of `by_node`.

    Both include the structure prior, whose share of the score is `log_prior`.
    """

    score: float
    by_node: dict[str, float]
    log_prior: float
    parents: dict[str, list[str]]
    criterion: dict[str, Any]
    data: dict[str, Any]

    def log_bayes_factor(self, other: "Evaluation") -> float:
        """In favour of this graph, over one that was evaluated on the same data and criterion."""
        return (self.score - self.log_prior) - (other.score - other.log_prior)

    def to_dict(self) -> dict[str, Any]:
        """The evaluation in the plain types of JSON."""
        return EVALUATION.header() | asdict(self)

    def __repr__(self) -> str:
        return evaluation_summary(self.to_dict())


def evaluate(
    data: object, graph: GraphSource, *, score: Score = None, **reading: Unpack[ReadingOptions]
) -> Evaluation:
    """Score a graph, in any form that `read_graph` takes. The other arguments are `learn`'s.

    >>> data = {"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}
    >>> evaluation = evaluate(data, "[rain][wet|rain]", score="loglik")
    >>> round(evaluation.score, 4), evaluation.by_node["wet"]
    (-13.8629, 0.0)
    """
    return evaluate_each(data, [graph], score=score, **reading)[0]


def log_bayes_factor(
    data: object,
    graph: GraphSource,
    other: GraphSource,
    *,
    score: Score = None,
    **reading: Unpack[ReadingOptions],
) -> float:
    """ln P(data | graph) − ln P(data | other). A structure prior takes no part in it.

    Under a criterion that is no marginal likelihood, it is just the difference of the scores.

    >>> data = {"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}
    >>> round(log_bayes_factor(data, "[rain][wet|rain]", "[rain][wet]"), 2)
    10.01
    """
    first, second = evaluate_each(data, [graph, other], score=score, **reading)
    return first.log_bayes_factor(second)


def evaluate_each(
    data: object, graphs: list[GraphSource], *, score: Score, **reading: Unpack[ReadingOptions]
) -> list[Evaluation]:
    dags = [read_graph(graph) for graph in graphs]
    table, criterion = read_and_resolve(data, score, **reading)
    return [evaluation_of(table, criterion, with_isolated(dag, table.names)) for dag in dags]


def evaluation_of(table: Table, criterion: Criterion, dag: DAG) -> Evaluation:
    """`evaluate`, for a table that is read and a criterion that is settled for it."""
    check_names(table, dag)
    place = places(table.names)
    arrows, forbidden = criterion.arrow_scores(table), criterion.forbidden_arrows(table)
    for tail, head in dag.arrows:
        if head in past_of(table.reading):
            raise InputError(f"the arrow {tail!r} -> {head!r} leads into the past")
        if forbidden[place[head], place[tail]]:
            raise InputError(
                f"the arrow {tail!r} -> {head!r} leads from continuous to discrete, which "
                f"{criterion.name} forbids; --discretize (discretize=) cuts a column into intervals"
            )
    by_node, priors = {}, []
    for name, child in place.items():
        parents = [place[parent] for parent in dag.parents[name]]
        priors.append(math.fsum(arrows[child, parents]))
        by_node[name] = float(criterion.local_score(table, child, parents)) + priors[-1]
        if by_node[name] == -math.inf:
            raise InputError(
                f"{criterion.name} has no score for {name!r} given {list(dag.parents[name])}: "
                "the family is ruled out, or some configuration has too few rows or collinear ones"
            )
    return Evaluation(
        math.fsum(by_node.values()),
        by_node,
        math.fsum(priors),
        parent_lists(dag),
        criterion.settings(),
        table.record(),
    )
