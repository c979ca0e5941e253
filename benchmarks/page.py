"""The tables and the plot of docs/performance.md."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

PAGE = Path(__file__).parent.parent / "docs/performance.md"


def markdown(frame: pd.DataFrame) -> str:
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(ratios: pd.Series, exact: pd.Series | bool = True) -> str:
    """Where the peer was stopped, a ratio is not `exact` but a lower bound."""
    at_most = ratios.mask(~pd.Series(exact, ratios.index), np.inf)

    def bounded(low: float, high: float) -> str:
        return ("at least " if low < high else "") + figure(low)

    median, lowest = (
        bounded(ratios.median(), at_most.median()),
        bounded(ratios.min(), at_most.min()),
    )
    return f"median **{median} times**, lowest {lowest}"


def standing(rows: pd.DataFrame, seconds: pd.Series, peer: str) -> str:
    """The spread of the peer's times over `seconds`, and how often the peer is quicker."""
    sooner = rows.peer_seconds < seconds
    wins, undecided = (sooner & rows.peer_proven).sum(), (sooner & ~rows.peer_proven).sum()
    count = f"{peer} wins {wins} of {len(rows)}"
    if undecided:
        count += f", and was stopped too soon to tell on {undecided}"
    return f"{spread(rows.peer_seconds / seconds, rows.peer_proven)}. {count}."


def race(rows: pd.DataFrame, peer: str) -> str:
    more = np.where(rows.peer_proven, "", "> ")
    summary = [f"- From Python with the libraries loaded: {standing(rows, rows.seconds, peer)}"]
    table = {
        "instance": rows.instance,
        "variables": rows.variables,
        "optimum": rows.score.map("{:.4f}".format),
        f"{peer}, s": more + rows.peer_seconds.map(figure),
        "from Python, s": rows.seconds.map(figure),
        "ratio": more + rows.ratio.map(figure),
    }
    if "command_seconds" in rows:
        whole = rows.command_seconds
        summary.append(f"- Whole command against whole command: {standing(rows, whole, peer)}")
        table["whole command, s"] = whole.map(figure)
        table["its ratio"] = more + (rows.peer_seconds / whole).map(figure)
    table["MiB"] = rows.peak_mib.map(figure)
    return "\n".join([*summary, "", markdown(pd.DataFrame(table))])


def open_problems(rows: pd.DataFrame) -> str:
    proven = rows.status == "optimal"
    table = {
        "instance": rows.instance,
        "variables": rows.variables,
        "score": rows.score.map("{:.4f}".format),
        "gap": np.where(proven, "proven", rows.gap.map(figure)),
        "seconds": rows.seconds.map(figure),
        "MiB": rows.peak_mib.map(figure),
        "GOBNILP's score": rows.peer_score.map("{:.4f}".format),
        "its gap": rows.peer_gap.map(figure),
    }
    return f"**{proven.sum()} of {len(rows)} proven.**\n\n{markdown(pd.DataFrame(table))}"


def scoring(rows: pd.DataFrame) -> str:
    ratio = rows.peer_scoring / rows.scoring
    table = {
        "instance": rows.instance,
        "imsetlp, s": rows.scoring.map(figure),
        "GOBNILP, s": rows.peer_scoring.map(figure),
        "ratio": ratio.map(figure),
    }
    return f"{spread(ratio).capitalize()}.\n\n{markdown(pd.DataFrame(table))}"


def draw(rows: pd.DataFrame, time_limit: float) -> None:
    import matplotlib.pyplot as plt

    _, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    # Nothing is known of GOBNILP beyond the shortest time at which it was stopped.
    stopped = min([time_limit, *rows.peer_seconds[~rows.peer_proven]])
    for name, seconds, end in [
        ("imsetlp, from Python", rows.seconds[rows.status == "optimal"], time_limit),
        ("GOBNILP", rows.peer_seconds[rows.peer_proven], stopped),
    ]:
        solved = np.arange(len(seconds) + 1)
        times = [0.001, *sorted(seconds), max(end, seconds.max())]
        axes.step(times, [*solved, solved[-1]], where="post", label=name, linewidth=2)
    axes.set(xscale="log", xlim=(0.003, time_limit), ylim=(0, len(rows)))
    axes.set(xlabel="seconds allowed for each", ylabel=f"instances proven, of {len(rows)}")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    plt.savefig(PAGE.with_name("solved.png"), dpi=110)


def write_tier(tier: str, rows: pd.DataFrame) -> None:
    peer = "bene" if tier == "unlimited" else "GOBNILP"
    write_block(tier, open_problems(rows) if tier == "hard" else race(rows, peer))
    if tier == "core" and len(slow := rows[rows.peer_scoring.astype(float) > 1]):
        write_block("scoring", scoring(slow))


def write_block(name: str, block: str) -> None:
    """Replace what stands between the block's markers."""
    text = PAGE.read_text()
    if not (found := re.search(rf"(?s)<!-- {name} -->(.*?)<!-- end -->", text)):
        raise SystemExit(f"{PAGE} has no block {name}")
    PAGE.write_text(f"{text[: found.start(1)]}\n{block}\n{text[found.end(1) :]}")
