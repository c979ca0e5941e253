"""A result as one screen of text."""

import math
from collections import defaultdict
from itertools import accumulate

from imsetlp.data.series import past_of
from imsetlp.formats import JsonObject
from imsetlp.names import in_order
from imsetlp.report.certainty import certainty
from imsetlp.report.claims import verdict
from imsetlp.report.tables import aligned
from imsetlp.report.words import counted, link, shown, spelt, with_parents
from imsetlp.result_parts import Imputation, ResultRecord

_WIDTH, _TAB_STOP, _GUTTER = 94, 16, 3
_MOST_LINES = 28

# The settings that ask for more than the network, and where each answer goes.
_FOLLOW_UPS = {
    "knowledge_cost": "knowledge_cost",
    "top": "top",
    "within": "top",
    "margins": "margins",
    "posterior": "posterior",
}


def headline(result: ResultRecord) -> list[str]:
    """The verdict and its circumstances, which head the summary."""
    proof = result.proof
    lines = [verdict(result.status, proof), _figures(result), _circumstances(result)]
    return [*lines, *filter(None, [proof.next_step]), *_remarks(result)]


def summary(result: ResultRecord) -> str:
    lines = headline(result)
    sections = [section for section in _sections(result) if section[1]]
    room = _MOST_LINES + 3 - len(lines)
    for place, (title, items) in enumerate(sections):
        packed = _packed(items, room - 3 * (len(sections) - place - 1))
        lines += ["", title, *packed]
        room -= len(packed)
    return "\n".join([*lines, *certainty(result)])


def evaluation_summary(evaluation: JsonObject) -> str:
    """A given graph's score, and each variable's share of it."""
    about = f"{counted(evaluation['data']['rows'], 'row')}, {_criterion(evaluation['criterion'])}"
    lines = [f"score {evaluation['score']:.4f}   {about}", *_kinds(evaluation["data"]), ""]
    shares = [
        (f"{score:.4f}", with_parents(name, evaluation["parents"][name]))
        for name, score in evaluation["by_node"].items()
    ]
    return "\n".join([*lines, *aligned(shares, "rl")])


def _figures(result: ResultRecord) -> str:
    if result.bound is None:
        cause = ", as a heuristic proves none" if result.settings.is_heuristic else ""
        return f"score {result.score:.4f}   no bound{cause}"
    return f"score {result.score:.4f}   bound {result.bound:.4f}   gap {result.gap:.4f}"


def _circumstances(result: ResultRecord) -> str:
    data, parts = result.data, [counted(len(result.parents), "variable")]
    if "rows" in data:
        dropped = f" ({data['rows_dropped']:,} dropped)" if data.get("rows_dropped") else ""
        parts.append(counted(data["rows"], "row") + dropped)
    if criterion := result.settings["score"]:
        parts.append(_criterion(criterion))
    return ", ".join([*parts, f"{result.seconds['total']:.2f} s"])


def _criterion(record: JsonObject) -> str:
    if "description" in record:
        return spelt(record["description"])
    numbers = [f"{key} {value:g}" for key, value in record.items() if type(value) is float]
    prior = " with a structure prior" if "structure_prior" in record else ""
    return str(record["name"]) + (f" ({', '.join(numbers)})" if numbers else "") + prior


def _kinds(data: JsonObject) -> list[str]:
    """How the columns were read, where any is continuous."""
    by_kind: dict[str, list[str]] = {"continuous": [], "discrete": []}
    for name, column in data.get("columns", {}).items():
        by_kind[column["kind"]].append(shown(name))
    if not by_kind["continuous"]:
        return []
    if not by_kind["discrete"]:
        return ["Read as continuous: every column"]
    return [f"Read as {kind}: {_some(names)}" for kind, names in by_kind.items()]


def _some(names: list[str]) -> str:
    count = max(1, sum(end < _WIDTH - 36 for end in accumulate(len(name) + 2 for name in names)))
    rest = f" and {len(names) - count:,} more" if len(names) > count else ""
    return ", ".join(names[:count]) + rest


def _remarks(result: ResultRecord) -> list[str]:
    remarks = [*_kinds(result.data), *map(spelt, result.data.get("notes", ()))]
    if result.data.get("encoding_guessed"):
        remarks.append("Read as Windows-1252, by guess; --encoding (encoding=) names another.")
    if result.settings.forbids_arrows:
        remarks.append("No arrow may lead from a continuous variable to a discrete one.")
    if "interventions" in result.data:
        remarks.append(_interventions(result.data["interventions"]))
    if result.imputation:
        remarks.append(_imputation(result.imputation))
    if result.knowledge_cost is not None:
        remarks.append(f"The knowledge cost {result.knowledge_cost:.4f} in score.")
    for key, field in _FOLLOW_UPS.items():
        sampled = key == "posterior" and result.sampling  # It may have ended with no posterior.
        if key in result.settings and field not in result and not sampled:
            remarks.append(f"The run stopped before --{key.replace('_', '-')} was worked out.")
    if result.settings.get("certificate") is False:
        remarks.append("No certificate was written, as scoring did not finish.")
    return remarks


def _interventions(record: JsonObject) -> str:
    rows = sum(n for own, n in zip(record["targets"], record["rows"], strict=True) if own)
    names = [shown(name) for name in in_order(set().union(*record["targets"]))]
    if not names:
        return f"The column {shown(record['column'])} sets no variable in any row."
    return f"Set by experiment, in {counted(rows, 'row')}: {_some(names)}"


def _imputation(imputation: Imputation) -> str:
    rounds = counted(imputation.rounds, "round") + ("" if imputation.settled else ", not settling")
    return (
        f"Structural EM filled in {counted(imputation.blanks, 'blank cell')} in {rounds}; "
        f"the last search was {'exact' if imputation.exact else 'not exact'}."
    )


def _sections(result: ResultRecord) -> list[tuple[str, list[str]]]:
    arrows, edges = result.essential_graph["arrows"], result.essential_graph["edges"]
    oriented = (
        f"Arrows that the data{' or that rule' if result.settings.forbids_arrows else ''} orient"
    )
    known = result.essential_graph.get("by_knowledge", [])
    tested = result.essential_graph.get("by_experiments", [])
    past = past_of(result.data)
    linked = {name for pair in arrows + edges for name in pair} | past.keys()
    lagged, arrows = [a for a in arrows if a[0] in past], [a for a in arrows if a[0] not in past]
    return [
        _arrows("Arrows from the past", lagged, result),
        _arrows(oriented, [arrow for arrow in arrows if arrow not in known + tested], result),
        _arrows("Arrows that the experiments orient", tested, result),
        _arrows("Arrows that the knowledge orients", known, result),
        _open_edges(result),
        ("Unconnected", [shown(name) for name in result.parents if name not in linked]),
    ]


def _arrows(title: str, arrows: list[list[str]], result: ResultRecord) -> tuple[str, list[str]]:
    tails = defaultdict(list)
    for tail, head in arrows:
        tails[head].append(tail)
    items = [with_parents(v, tails[v]) for v in result.parents if v in tails]
    return f"{title} ({len(arrows)})", items


def _open_edges(result: ResultRecord) -> tuple[str, list[str]]:
    edges = result.essential_graph["edges"]
    if result.settings.score_equivalent:
        title = f"Edges whose direction the data leave open ({len(edges)})"
        return title, [link(one, other, False) for one, other in edges]
    title = f"Arrows that only the criterion orients, as it is not score equivalent ({len(edges)})"
    arrows = [(a, b) if a in result.parents[b] else (b, a) for a, b in edges]
    return title, [with_parents(head, [tail]) for tail, head in arrows]


def _packed(items: list[str], most_lines: int) -> list[str]:
    """The items in rows, aligned at tab stops, cut short where they would overflow the screen."""
    stop = min(_TAB_STOP, max(map(len, items)) + _GUTTER)
    lines = [""]
    for count, item in enumerate(items):
        if lines[-1] and len(lines[-1]) + len(item) > _WIDTH:
            if len(lines) >= most_lines:
                lines.append(
                    f"... and {len(items) - count} more, in --json (result.essential_graph)"
                )
                break
            lines.append("")
        lines[-1] += item.ljust(math.ceil((len(item) + _GUTTER) / stop) * stop)
    return [f"  {line.rstrip()}" for line in lines]
