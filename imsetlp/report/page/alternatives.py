"""How firm the network is: its edges' margins, its runners-up, and the posterior."""

from imsetlp.report.certainty import LEAST_PROBABILITY, differences, likely_edges, weakest_first
from imsetlp.report.markup import Content, tag
from imsetlp.report.page.parts import facts, note, number, table
from imsetlp.report.words import link
from imsetlp.result_parts import ResultRecord

_MOST_NETWORKS = 100


def margins(result: ResultRecord) -> Content:
    if "margins" not in result:
        return None
    rows = [
        (
            link(margin["from"], margin["to"], margin["compelled"]),
            number(margin["adjacency"], ".3f", "∞"),
            number(margin["direction"], ".3f", "∞" if margin["compelled"] else "open"),
        )
        for margin in weakest_first(result["margins"])
    ]
    return (
        note(
            "How much less the best network scores without the edge, and without its direction. "
            "∞ says that no network is allowed to do so. The weakest edges come first."
        ),
        table(("edge", "adjacency", "direction"), rows),
    )


def runners_up(result: ResultRecord) -> Content:
    if "top" not in result:
        return None
    ranking, changes = result["ranking"], differences(result, _MOST_NETWORKS)
    rows = [
        (
            number(rank, "d"),
            number(entry["score"], ".4f"),
            number(entry["log_bayes_factor"], ".3f"),
            number(entry["share"], ".3f"),
            ", ".join(next(changes, [])),
        )
        for rank, entry in enumerate(result["top"], 1)
    ]
    shares = [
        (link(edge["from"], edge["to"], edge["directed"]), number(edge["share"], ".3f"))
        for edge in ranking["edge_shares"]
    ]
    unfinished = "" if ranking["complete"] else " The list is cut short."
    return (
        note(f"The best {ranking['of']}. A share is a weight within this list alone.{unfinished}"),
        table(
            ("rank", "score", "log Bayes factor", "share", "differs by"), rows, most=_MOST_NETWORKS
        ),
        tag("details", tag("summary", "Edges' shares"), table(("edge", "share"), shares)),
    )


def posterior(result: ResultRecord) -> Content:
    if (record := result.get("posterior")) is None:
        return None
    rows = [
        (arrow, *(number(p, ".3f") for p in (forward, max(0.0, either - forward), either)))
        for arrow, forward, either in likely_edges(record)
    ]
    summary = {
        "Probability of this class": number(record["optimal_class"]),
        "DAGs in it": number(record["optimal_class_size"], ","),
        "Log evidence": number(record["log_evidence"], ".4f"),
    }
    return (
        facts(summary),
        table(("arrow", "probability", "reversed", "either way"), rows),
        note(f"Summed over all allowed DAGs. Pairs below {LEAST_PROBABILITY} are left out."),
    )
