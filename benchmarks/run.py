"""Time imsetlp on a tier of the corpus, from the file's path to the proof, beside a peer.

python -m benchmarks.run CORPUS [--tier core] [--gobnilp BINARY]... [--bene SCRIPT]
    [--gobnilp-limit SECONDS] [--skip-scoring] [--save FOLDER] [--page | --only NAME...]
"""

import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import imsetlp
from benchmarks import page, peers
from benchmarks.fresh import fresh_tier
from benchmarks.parts import chosen, parent_limit, parser_for
from benchmarks.timing import Timed, in_own_process, median_run, median_time, peak_mib

TIERS = ["core", "fresh", "hard", "unlimited"]
# The tiers on which the whole command is timed too.
COMMAND_TIERS = ["core", "fresh"]
TIME_LIMIT, FRESH_PEER_LIMIT = 200, 60
# The command prints scores to four places.
PRINTED_PRECISION = 1e-4


def time_imsetlp(file: Path, max_parents: int | None) -> dict:
    """On one thread, after a short run that loads the kernels that it needs."""
    score = None if file.suffix == ".jkl" else imsetlp.BDeu(ess=1)
    settings = {"score": score, "max_parents": max_parents, "threads": 1}
    imsetlp.learn(file, time_limit=3, **settings)
    seconds, result = median_time(imsetlp.learn, file, time_limit=TIME_LIMIT, **settings)
    return {
        "variables": len(result.parents),
        "status": result.status,
        "score": result.score,
        "gap": result.gap,
        "seconds": seconds,
        "scoring": result.seconds["reading"] + result.seconds["scoring"],
        "peak_mib": peak_mib(),
    }


def run_python(*arguments, **variables: str) -> Timed:
    # pip compiles a user's bytecode, so a setting that forbids it would time the wrong thing.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    return peers.timed_process([sys.executable, *arguments], env=environment)


def time_command(file: Path, max_parents: int | None) -> peers.Run:
    """`imsetlp learn` as a process, after a first run that caches its kernels and bytecode."""
    command = ["-m", "imsetlp", "learn", file, "--threads", "1"]
    command += [] if file.suffix == ".jkl" else ["--score", "bdeu"]
    command += [] if max_parents is None else ["--max-parents", str(max_parents)]
    run_python(*command)
    seconds, report = median_run(partial(run_python, *command))
    score, bound = (
        float(re.search(rf"\b{name} (-?[\d.]+)", report)[1]) for name in ("score", "bound")
    )
    return peers.Run(seconds, report.startswith("This network is optimal"), score, bound)


def run_peer(options, file: Path, max_parents: int | None, tier: str) -> peers.Run | None:
    if tier == "unlimited":
        return options.bene and median_run(partial(peers.bene, options.bene, file))
    if tier == "hard" and not options.rerun_hard:
        return None
    limit = options.gobnilp_limit or (FRESH_PEER_LIMIT if tier == "fresh" else TIME_LIMIT)
    run = partial(peers.gobnilp, file=file, max_parents=max_parents, time_limit=limit)
    return peers.quickest(options.gobnilp, run)


def time_peer_scoring(options, file: Path, max_parents: int | None, tier: str) -> float | None:
    if max_parents is None or options.skip_scoring or tier != "core":
        return None
    run = partial(peers.gobnilp, file=file, max_parents=max_parents, time_limit=TIME_LIMIT)
    found = peers.quickest(options.gobnilp, partial(run, solve=False))
    return found and found.seconds


def recorded(reference) -> peers.Run:
    proven = reference.status == "optimal"
    return peers.Run(reference.seconds, proven, reference.score, reference.bound)


def agrees(row: dict, other: peers.Run, tier: str) -> bool:
    # bene works in single precision.
    slack = 1e-6 * abs(other.score) if tier == "unlimited" else 1e-5
    if other.proven:
        return row["status"] == "optimal" and abs(row["score"] - other.score) <= slack
    return not (row["score"] > other.bound or row["score"] + row["gap"] < other.score - slack)


def measure(options, reference) -> dict:
    file = options.corpus / reference.file
    max_parents = parent_limit(reference)
    # The command goes first: a short run from Python may end before every kernel is compiled.
    command = time_command(file, max_parents) if reference.tier in COMMAND_TIERS else None
    row = in_own_process(time_imsetlp, file, max_parents)
    here = run_peer(options, file, max_parents, reference.tier)
    peer = here or recorded(reference)
    row = {
        "instance": file.stem,
        **row,
        "peer_timed": "here" if here else "recorded",
        "peer_proven": peer.proven,
        "peer_score": peer.score,
        "peer_gap": peer.bound - peer.score,
        "peer_seconds": peer.seconds,
        "peer_scoring": time_peer_scoring(options, file, max_parents, reference.tier),
        "ratio": peer.seconds / row["seconds"],
        "agrees": agrees(
            row, peer if reference.tier == "fresh" else recorded(reference), reference.tier
        ),
    }
    if command:
        row["command_seconds"] = command.seconds
        row["agrees"] &= command.proven and abs(command.score - row["score"]) <= PRINTED_PRECISION
    print(
        "{instance:18} {status:10} {score:17.7f} {seconds:8.3f} s {peak_mib:5.0f} MiB   "
        "peer {peer_seconds:7.2f} s ({peer_timed}) {ratio:7.1f}x".format(**row),
        f"  whole command {command.seconds:6.2f} s" if command else "",
        "" if peer.proven else "  peer stopped",
        "" if row["agrees"] else "DISAGREES WITH THE REFERENCE",
        flush=True,
    )
    return row


def run_tier(options, tier: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        if tier == "fresh":
            references = fresh_tier(options.corpus, Path(folder))
        else:
            references = pd.read_csv(options.corpus / "reference.csv", dtype={"max_parents": str})
        instances = chosen(references[references.tier == tier], options)
        if not instances:
            sys.exit(f"--only leaves no instance of the tier {tier}")
        rows = pd.DataFrame([measure(options, reference) for reference in instances])
    print(f"{tier}: median ratio {rows.ratio.median():.1f}, lowest {rows.ratio.min():.1f}")
    if tier in COMMAND_TIERS:
        print("whole command:", page.standing(rows, rows.command_seconds, "GOBNILP"))
    if (rows.peer_timed == "recorded").any():
        print(
            "The peer's seconds were recorded on another machine, so the ratios are a guide only."
        )
    return rows


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--tier", choices=TIERS, action="append", help="default: core")
    parser.add_argument("--gobnilp", type=Path, action="append", default=[], metavar="BINARY")
    parser.add_argument("--bene", type=Path, metavar="SCRIPT", help="bene's data2net.sh")
    parser.add_argument("--rerun-hard", action="store_true", help="let GOBNILP time out here too")
    parser.add_argument(
        "--gobnilp-limit",
        type=float,
        metavar="SECONDS",
        help=f"cap on each search; default: {TIME_LIMIT}, or {FRESH_PEER_LIMIT} if fresh",
    )
    parser.add_argument(
        "--skip-scoring", action="store_true", help="do not time GOBNILP's scoring alone"
    )
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FOLDER",
        help="for a CSV file of each tier; the page's plot needs those of core and hard",
    )
    options = parser.parse_args()
    if "fresh" in (options.tier or []) and not options.gobnilp:
        parser.error("the fresh tier has no recorded figures, so it needs --gobnilp")
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
    wrong = False
    for tier in options.tier or ["core"]:
        rows = run_tier(options, tier)
        wrong |= not rows.agrees.all()
        if options.save:
            rows.round(7).to_csv(options.save / f"{tier}.csv", index=False)
        if options.page:
            page.write_tier(tier, rows)
    if options.page and options.save:
        plotted = [options.save / f"{tier}.csv" for tier in ("core", "hard")]
        if all(file.exists() for file in plotted):
            page.draw(pd.concat(map(pd.read_csv, plotted)), TIME_LIMIT)
    sys.exit(wrong)


if __name__ == "__main__":
    main()
