"""How sure a result is, as text: its margins, its runners-up and the posterior."""

import math
from collections.abc import Iterator

from imsetlp.formats import JsonObject
from imsetlp.graphs import DAG, essential_graph
from imsetlp.knowledge.constraints import Ban, Constraints
from imsetlp.knowledge.orienting import known_arrows
from imsetlp.knowledge.statements import Knowledge
from imsetlp.report.tables import aligned
from imsetlp.report.words import link
from imsetlp.result_parts import ResultRecord

LEAST_PROBABILITY = 0.01
_MOST_NETWORKS, _MOST_CHANGES = 10, 4


def certainty(result: ResultRecord) -> Iterator[str]:
    for key, section in (("margins", _margins), ("top", _runners_up), ("posterior", _posterior)):
        if key in result:
            yield from ("", *section(result))


def differences(result: ResultRecord, most: int) -> Iterator[list[str]]:
    """For the first listed networks, what each lacks of the best (-) and has instead (+)."""
    knowledge = Knowledge(**result.settings.get("knowledge", {}))
    names, columns = tuple(result.parents), result.data.get("columns", {})
    constraints = Constraints.of(knowledge, names)
    if result.settings.forbids_arrows:
        discrete = [v for v, name in enumerate(names) if columns[name]["kind"] == "discrete"]
        continuous = [v for v in range(len(names)) if v not in discrete]
        constraints = constraints.banning(Ban(continuous, discrete))

    def links(network: JsonObject) -> dict[frozenset[str], str]:
        dag = DAG(network["parents"])
        known = dag.arrows if result["ranking"]["of"] == "DAGs" else known_arrows(dag, constraints)
        graph = essential_graph(dag, known)
        pairs = [*((*a, True) for a in graph.arrows), *((*e, False) for e in graph.edges)]
        return {frozenset(pair[:2]): link(*pair) for pair in pairs}

    best = links(result)
    for own in map(links, result["top"][:most]):
        changed = [f"+ {text}" for pair, text in own.items() if best.get(pair) != text]
        yield [f"- {text}" for pair, text in best.items() if pair not in own] + changed


def likely_edges(posterior: JsonObject) -> list[tuple[str, float, float]]:
    """Each pair in its likelier direction, with the probability of that and of either."""
    chance = {(arrow["from"], arrow["to"]): arrow["probability"] for arrow in posterior["arrows"]}
    edges = [
        (link(a, b, True), chance[a, b], chance[a, b] + chance[b, a])
        for a, b in chance
        if (round(chance[a, b], 9), b) > (round(chance[b, a], 9), a)
    ]
    edges.sort(key=lambda edge: (-round(edge[2], 9), -round(edge[1], 9)))
    return [edge for edge in edges if edge[2] >= LEAST_PROBABILITY]


def weakest_first(margins: list[JsonObject]) -> list[JsonObject]:
    return sorted(margins, key=lambda m: math.inf if m["adjacency"] is None else m["adjacency"])


def _margins(result: ResultRecord) -> Iterator[str]:
    def loss(value: float | None) -> str:
        return "required" if value is None else f"{value:.2f}"

    yield f"Score lost by the best network without an edge, or without a direction{_among(result)}"
    rows = [
        (
            loss(margin["adjacency"]),
            loss(margin["direction"]) if margin["compelled"] else "",
            link(margin["from"], margin["to"], margin["compelled"]),
        )
        for margin in weakest_first(result["margins"])
    ]
    yield from aligned([("edge", "direction", ""), *rows], "rrl")


def _runners_up(result: ResultRecord) -> Iterator[str]:
    top, ranking = result["top"], result["ranking"]
    within = result.settings.get("within")
    depth = "" if within is None else f" within {within:g} of the best"
    why = ", as the criterion is not score equivalent" if ranking["of"] == "DAGs" else ""
    yield f"The best {ranking['of']}{depth}{_among(result)}{why} ({len(top):,})"
    rows = [("score", "Bayes factor", "share", "against the best")]
    for network, changes in zip(top, differences(result, _MOST_NETWORKS), strict=False):
        rest = f" and {len(changes) - _MOST_CHANGES} more" if len(changes) > _MOST_CHANGES else ""
        figures = f"{network['bayes_factor']:.3g}", f"{network['share']:.3f}"
        rows.append(
            (f"{network['score']:.4f}", *figures, ", ".join(changes[:_MOST_CHANGES]) + rest)
        )
    yield from aligned(rows, "rrrl")
    if len(top) > _MOST_NETWORKS:
        yield f"  ... and {len(top) - _MOST_NETWORKS:,} more, in --json (result.top)"
    if not ranking["complete"]:
        cause = "at its cap" if len(top) == ranking["cap"] else "as the run stopped"
        yield f"  The list is cut short, {cause}."
    doubtful = [edge for edge in ranking["edge_shares"] if 0.0095 < edge["share"] < 0.9905]
    if doubtful:
        yield ""
        yield "Edges in doubt, by their share of that list, which is no posterior over all graphs"
        shares = [(f"{e['share']:.3f}", link(e["from"], e["to"], e["directed"])) for e in doubtful]
        yield from aligned(shares, "rl")


def _posterior(result: ResultRecord) -> Iterator[str]:
    share, edges = result["posterior"]["optimal_class"], likely_edges(result["posterior"])
    yield f"Posterior over all DAGs: the optimal class has probability {share:.4g}"
    rows = [(f"{either:.3f}", f"{forward:.3f}", arrow) for arrow, forward, either in edges]
    yield from aligned([("edge", "arrow", f"(edges from {LEAST_PROBABILITY})"), *rows], "rrl")


def _among(result: ResultRecord) -> str:
    return f", among {result.covers}" if "covers" in result else ""
