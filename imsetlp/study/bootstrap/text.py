"""A bootstrap as one screen of text."""

from imsetlp.formats import JsonObject
from imsetlp.report.words import counted, shown
from imsetlp.study.instance import networks_allowed

# About one screen of edges is listed, and none that fewer than this share of resamples have.
_MOST_EDGES, _RAREST = 60, 0.1


def summary(record: JsonObject) -> str:
    averaged = record["averaged"]
    kept = [edge for edge in record["edges"] if edge["frequency"] > averaged["threshold"]]
    others = [edge for edge in record["edges"][len(kept) :] if edge["frequency"] >= _RAREST]
    lines = _verdict(record)
    title = f"Averaged network: the edges of over {averaged['threshold'] * 100:g}% of resamples"
    lines += _section(title, kept[:_MOST_EDGES])
    others = others[: max(0, _MOST_EDGES - len(kept))]
    if others:
        lines += _section("Less frequent", others)
    if unlisted := len(record["edges"]) - len(kept[:_MOST_EDGES]) - len(others):
        lines.append(f"  ... and {unlisted:,} more, in --json (.edges)")
    for tail, head in averaged["left_out"]:
        lines.append(f"{shown(tail)} -> {shown(head)} is left out, as it would close a cycle.")
    if breach := averaged["against_knowledge"]:
        lines.append(
            f"Unlike each resample's, the averaged network breaks the knowledge: {breach}."
        )
    return "\n".join(lines)


def _verdict(record: JsonObject) -> list[str]:
    settings, done = record["settings"], record["resamples"]
    lines = [
        f"{record['optimal']:,} of {done:,} resamples were proved optimal among "
        f"{networks_allowed(settings)} ({settings['score']['name']}, seed {record['seed']})."
    ]
    if record["data"].get("blanks"):
        lines.append("Each resample fills in its own blanks, and one that has any is not proved.")
    elif record["optimal"] < done:
        lines.append("The others are not proved, and count with the best network that was found.")
        limits = [own.get("proved_limit") for own in record.get("learnt", ())]
        if limits := [limit for limit in limits if limit is not None]:
            claim = f"no network with at most {counted(min(limits), 'parent')} scores more"
            lines.append(f"In {len(limits):,} of them, {claim}.")
    # Files from before 0.4 do not say, and were all drawn with replacement.
    if settings.get("replacement", True):
        lines.append("Rows were drawn with replacement, so chance edges may be frequent.")
    else:
        lines.append("Each resample is 63% of the rows, drawn without replacement.")
    if done < record.get("requested", done):
        lines.insert(0, f"It was interrupted after {done:,} of {record['requested']:,} resamples.")
    return lines


def _section(title: str, edges: list[JsonObject]) -> list[str]:
    if not edges:
        return ["", title, "  none"]
    return ["", title, "  frequency  direction", *map(_line, edges)]


def _line(edge: JsonObject) -> str:
    mark = "->" if 2 * edge["forward"] > edge["frequency"] else "--"
    link = f"{shown(edge['from'])} {mark} {shown(edge['to'])}"
    return f"  {edge['frequency']:9.2f}  {edge['direction']:9.2f}  {link}"
