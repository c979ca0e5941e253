"""How sure a result is, as text: its margins, its runners-up and the posterior."""

import math
from collections.abc import Iterator

from imsetlp.data.experiments import targets_in
from imsetlp.graphs import DAG, essential_graph
from imsetlp.graphs.essential import separated_arrows
from imsetlp.knowledge.constraints import Ban, Constraints
from imsetlp.knowledge.orienting import known_arrows
from imsetlp.knowledge.statements import Knowledge
from imsetlp.report.tables import aligned
from imsetlp.report.words import link
from imsetlp.result_parts import (
    Margin,
    Posterior,
    RankedNetwork,
    RankingSummary,
    ResultRecord,
    Sampling,
)

# Less probable edges are left out of the reports, and so are shares this close to 0 or 1.
LEAST_PROBABILITY = 0.01
_LEAST_DOUBT = 0.0095
# What fits on a screen.
_MOST_NETWORKS, _MOST_CHANGES = 10, 4


def certainty(result: ResultRecord) -> Iterator[str]:
    """The lines that follow the network in a result's summary."""
    if result.margins is not None:
        yield from ("", *_margins(result.margins, among(result)))
    if result.top and result.ranking:
        yield from ("", *_runners_up(result, len(result.top), result.ranking))
        yield from _edges_in_doubt(result.ranking)
    if result.sampling:
        yield from ("", *sampling_note(result.sampling))
    elif result.posterior:
        share = result.posterior.optimal_class
        yield from ("", f"Posterior over all DAGs: the optimal class has probability {share:.4g}")
    if result.posterior:
        yield from _likely_edges(result.posterior)


def sampling_note(sampling: Sampling) -> list[str]:
    """Sentences that say how far a sampled posterior can be trusted, or why there is none."""
    run = f"{sampling.chains} chains in {sampling.steps:,} steps"
    if sampling.agreed:
        return [
            f"Posterior over all DAGs, sampled by {run}, with no parent set left out.",
            f"Standard errors are at most {sampling.error:.3f}, "
            f"and the chains agree on every arrow to {sampling.disagreement:.3f}.",
        ]
    tail, head = sampling.disputed
    return [
        f"No posterior is given: it was sampled by {run}, and they disagree.",
        f"They differ by {sampling.disagreement:.2f} on {link(tail, head, True)}. "
        "Try a larger --effort, a parent limit, fewer columns or the default criterion.",
    ]


def among(result: ResultRecord) -> str:
    """A clause that says which networks the margins and runners-up cover, unless they cover all."""
    return f", among {result.covers}" if result.covers else ""


def differences(result: ResultRecord, most: int) -> Iterator[tuple[RankedNetwork, list[str]]]:
    """The first listed networks, with what each lacks of the best (-) and has instead (+)."""
    constraints = _constraints(result)
    by_class = result.ranking is not None and result.ranking.of != "DAGs"

    def links(parents: dict[str, list[str]]) -> dict[frozenset[str], str]:
        dag = DAG(parents)
        known = known_arrows(dag, constraints) + separated_arrows(dag, targets_in(result.data))
        graph = essential_graph(dag, known if by_class else dag.arrows)
        pairs = [*((*a, True) for a in graph.arrows), *((*e, False) for e in graph.edges)]
        return {frozenset(pair[:2]): link(*pair) for pair in pairs}

    best = links(result.parents)
    for network in (result.top or [])[:most]:
        own = links(network.parents)
        changed = [f"+ {text}" for pair, text in own.items() if best.get(pair) != text]
        yield network, [f"- {text}" for pair, text in best.items() if pair not in own] + changed


def likely_edges(posterior: Posterior) -> list[tuple[str, float, float]]:
    """Each pair in its likelier direction, with the probability of that and of either."""
    chance = {(arrow.tail, arrow.head): arrow.probability for arrow in posterior.arrows}
    edges = [
        (link(a, b, True), chance[a, b], chance[a, b] + chance[b, a])
        for a, b in chance
        if (round(chance[a, b], 9), b) > (round(chance[b, a], 9), a)
    ]
    edges.sort(key=lambda edge: (-round(edge[2], 9), -round(edge[1], 9)))
    return [edge for edge in edges if edge[2] >= LEAST_PROBABILITY]


def weakest_first(margins: list[Margin]) -> list[Margin]:
    return sorted(margins, key=lambda m: math.inf if m.adjacency is None else m.adjacency)


def _constraints(result: ResultRecord) -> Constraints:
    """What orients edges apart from the data: the knowledge, and the criterion's own ban."""
    names = tuple(result.parents)
    constraints = Constraints.of(Knowledge(**result.settings.knowledge or {}), names)
    if not result.settings.forbids_arrows:
        return constraints
    columns = result.data["columns"]
    discrete = [v for v, name in enumerate(names) if columns[name]["kind"] == "discrete"]
    continuous = [v for v in range(len(names)) if v not in discrete]
    return constraints.banning(Ban(continuous, discrete))


def _margins(margins: list[Margin], scope: str) -> Iterator[str]:
    def loss(value: float | None) -> str:
        return "required" if value is None else f"{value:.2f}"

    yield f"Score lost by the best network without an edge, or without a direction{scope}"
    rows = [
        (
            loss(margin.adjacency),
            loss(margin.direction) if margin.compelled else "",
            link(margin.tail, margin.head, margin.compelled),
        )
        for margin in weakest_first(margins)
    ]
    yield from aligned([("edge", "direction", ""), *rows], "rrl")


def _runners_up(result: ResultRecord, count: int, ranking: RankingSummary) -> Iterator[str]:
    within = result.settings.within
    depth = "" if within is None else f" within {within:g} of the best"
    why = ", as the criterion is not score equivalent" if ranking.of == "DAGs" else ""
    yield f"The best {ranking.of}{depth}{among(result)}{why} ({count:,})"
    rows = [("score", "Bayes factor", "share", "against the best")]
    for network, changes in differences(result, _MOST_NETWORKS):
        rest = f" and {len(changes) - _MOST_CHANGES} more" if len(changes) > _MOST_CHANGES else ""
        figures = f"{network.score:.4f}", f"{network.bayes_factor:.3g}", f"{network.share:.3f}"
        rows.append((*figures, ", ".join(changes[:_MOST_CHANGES]) + rest))
    yield from aligned(rows, "rrrl")
    if count > _MOST_NETWORKS:
        yield f"  ... and {count - _MOST_NETWORKS:,} more, in --json (result.top)"
    if not ranking.complete:
        cause = "at its cap" if count == ranking.cap else "as the run stopped"
        yield f"  The list is cut short, {cause}."


def _edges_in_doubt(ranking: RankingSummary) -> Iterator[str]:
    doubtful = [e for e in ranking.edge_shares if _LEAST_DOUBT < e.share < 1 - _LEAST_DOUBT]
    if doubtful:
        yield ""
        yield "Edges in doubt, by their share of that list, which is no posterior over all graphs"
        shares = [(f"{e.share:.3f}", link(e.tail, e.head, e.directed)) for e in doubtful]
        yield from aligned(shares, "rl")


def _likely_edges(posterior: Posterior) -> Iterator[str]:
    edges = likely_edges(posterior)
    rows = [(f"{either:.3f}", f"{forward:.3f}", arrow) for arrow, forward, either in edges]
    yield from aligned([("edge", "arrow", f"(edges from {LEAST_PROBABILITY})"), *rows], "rrl")
