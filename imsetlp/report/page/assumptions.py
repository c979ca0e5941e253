"""What a result proves, and what that rests on."""

from collections.abc import Mapping
from typing import Any

from imsetlp.formats import JsonObject
from imsetlp.report.words import listing, minus_signs, shown
from imsetlp.result_parts import ResultRecord
from imsetlp.solvers.incumbent import tolerance

_MISSING = {"drop": "their rows were dropped", "level": "they form a state of their own"}

# A line of text or several. A fact that is None or empty is left off the page.
Fact = str | list[str] | None


def assumptions(result: ResultRecord) -> dict[str, Fact]:
    settings, cost = result.settings, result.knowledge_cost
    limit = settings.max_parents
    search = ("method", "formulation", "solver", "time_limit", "gap", "seed")
    return {
        "Claim": _claim(result),
        "Margins and runners-up cover": result.covers,
        "Criterion": _criterion(settings.score),
        "Parent limit": "None" if limit is None else f"At most {limit} for each variable",
        "Knowledge": _knowledge(settings.knowledge or {}),
        "Cost of the knowledge": None if cost is None else f"{cost:.4f}",
        "Tolerance": f"A gap of up to {tolerance(result.score):.3g} counts as none.",
        **_reading(result.data),
        "Search": described({key: settings[key] for key in search if settings.get(key)}),
        "Seconds": described({key: round(time, 3) for key, time in result.seconds.items()}),
    }


def described(value: Any) -> str:
    """A part of a record in words: "bdeu, ess 1"."""
    if isinstance(value, Mapping):
        return ", ".join(_entry(key, item) for key, item in value.items() if item not in (None, []))
    if isinstance(value, list):
        return ", ".join(
            f"({described(x)})" if isinstance(x, list) else described(x) for x in value
        )
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        f"{value:.6g}" if isinstance(value, float) else "" if value is None else shown(str(value))
    )


def _entry(key: str, value: Any) -> str:
    text = f"({described(value)})" if isinstance(value, Mapping | list) else described(value)
    return text if key == "name" and isinstance(value, str) else f"{shown(key)} {text}"


def _criterion(record: JsonObject | None) -> Fact:
    """The criterion in words, where it describes itself, and then its parameters."""
    if record is None:
        return "The local scores in the file"
    parameters = {key: value for key, value in record.items() if key != "description"}
    if (prior := record.get("structure_prior") or {}).get("surcharges"):
        # They are several numbers for each column, which only a program can use.
        parameters["structure_prior"] = prior | {"surcharges": "as in the saved result"}
    return [*filter(None, [record.get("description")]), described(parameters)]


def _claim(result: ResultRecord) -> str:
    score = minus_signs(f"{result.score:.4f}")
    if result.bound is None:
        if result.proof.max_parents is None:
            return f"This network scores {score}. Nothing is proved about the others."
        return f"This network scores {score}, and {result.proof.statement}."
    bound = minus_signs(f"{result.bound:.4f}")
    networks = "network of the listed parent sets" if "parent_sets" in result.data else "network"
    return (
        f"This network scores {score}. Under the assumptions below, no {networks} scores more "
        f"than {bound}. The gap is {result.gap:.3g}."
    )


def _knowledge(record: JsonObject) -> Fact:
    def links(key: str) -> str:
        return ", ".join(f"{shown(a)} {kind} {shown(b)}" for a, kind, b in record.get(key, ()))

    statements = {
        "Required": links("require"),
        "Forbidden": links("forbid"),
        "No other edges than": links("allow") or ("the required ones" if "allow" in record else ""),
        "Tiers": "; then ".join(map(listing, record.get("tiers", ()))),
        "No parents": listing(record.get("roots", ())),
        "No children": listing(record.get("leaves", ())),
        "Most parents": described(record.get("max_parents")),
    }
    return [f"{what}: {text}" for what, text in statements.items() if text] or "None"


def _reading(data: JsonObject) -> dict[str, Fact]:
    kinds = [column["kind"] for column in data.get("columns", {}).values()]
    dropped, weights = data.get("rows_dropped"), data.get("weights")
    rows = f"{data['rows']:,}" if "rows" in data else ""
    missing = described(data.get("missing_values"))
    return {
        "Source": data["source"],
        "Read with": described(data.get("format")),
        "Rows": rows + (f", after dropping {dropped:,}" if dropped else ""),
        "Parent sets": f"{data['parent_sets']:,}" if "parent_sets" in data else None,
        "Columns": ", ".join(f"{kinds.count(kind)} {kind}" for kind in sorted(set(kinds))),
        "Left out": listing(data.get("columns_left_out", ())),
        "Labels for missing": listing(data.get("na") or ()),
        "Missing values": missing
        and f"{missing}; {_MISSING.get(data['missing'], 'their rows were kept')}",
        "Weights": "One for each row" if weights is True else weights and shown(weights),
    }
