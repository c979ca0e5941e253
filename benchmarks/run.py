"""Time imsetlp on a tier of the corpus, from the file's path to the proof, beside a peer.

python -m benchmarks.run CORPUS [--tier core] [--gobnilp BINARY]... [--bene SCRIPT]
    [--gobnilp-limit SECONDS] [--skip-scoring] [--save FOLDER]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

import imsetlp
from benchmarks import peers
from benchmarks.fresh import fresh_tier

TIERS = ["core", "fresh", "hard", "unlimited"]
# The tiers on which the whole command is timed too.
COMMAND_TIERS = ["core", "fresh"]
TIME_LIMIT, FRESH_PEER_LIMIT = 200, 60
# The command prints scores to four places.
PRINTED_PRECISION = 1e-4


def in_own_process(function, *arguments, **options):
    """So that the peak memory is the function's own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments, **options).result()


def peak_mib() -> float:
    """Linux only. `getrusage` would report the parent's peak where that is higher."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def time_imsetlp(file: Path, max_parents: int | None) -> dict:
    """One run on one thread, after a short one that loads the kernels that it needs."""
    score = None if file.suffix == ".jkl" else imsetlp.BDeu(ess=1)
    settings = {"score": score, "max_parents": max_parents, "threads": 1}
    imsetlp.learn(file, time_limit=3, **settings)
    began = time.perf_counter()
    result = imsetlp.learn(file, time_limit=TIME_LIMIT, **settings)
    seconds = time.perf_counter() - began
    return {
        "variables": len(result.parents),
        "status": result.status,
        "score": result.score,
        "gap": result.gap,
        "seconds": seconds,
        "scoring": result.seconds["reading"] + result.seconds["scoring"],
        "peak_mib": peak_mib(),
    }


def time_command(file: Path, max_parents: int | None) -> peers.Run:
    """`imsetlp learn` as a process, after a first run that caches its kernels and bytecode."""
    command = [sys.executable, "-m", "imsetlp", "learn", file, "--threads", "1"]
    command += [] if file.suffix == ".jkl" else ["--score", "bdeu"]
    command += [] if max_parents is None else ["--max-parents", str(max_parents)]
    # pip compiles a user's bytecode, so a setting that forbids it would time the wrong thing.
    subprocess.run(
        command, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""}, check=True, capture_output=True
    )
    seconds, report = peers.timed_process(command)
    score, bound = (
        float(re.search(rf"\b{name} (-?[\d.]+)", report)[1]) for name in ("score", "bound")
    )
    return peers.Run(seconds, report.startswith("This network is optimal"), score, bound)


def run_peer(options, file: Path, max_parents: int | None, tier: str) -> peers.Run | None:
    """The quickest of the given programs."""
    if tier == "unlimited":
        return options.bene and peers.bene(options.bene, file)
    runs = []
    allowed = options.gobnilp_limit or (FRESH_PEER_LIMIT if tier == "fresh" else TIME_LIMIT)
    for binary in [] if tier == "hard" and not options.rerun_hard else options.gobnilp:
        limit = min([allowed, *(run.seconds for run in runs if run.proven)])
        runs.append(peers.gobnilp(binary, file, max_parents, limit))
    return min(runs, key=lambda run: (not run.proven, run.seconds), default=None)


def time_peer_scoring(options, file: Path, max_parents: int | None) -> float | None:
    binaries = [] if max_parents is None or options.skip_scoring else options.gobnilp
    runs = [
        peers.gobnilp(binary, file, max_parents, TIME_LIMIT, solve=False) for binary in binaries
    ]
    return min((run.seconds for run in runs), default=None)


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
    max_parents = int(reference.max_parents) if str(reference.max_parents).isdigit() else None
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
        "peer_scoring": time_peer_scoring(options, file, max_parents),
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
        chosen = references[references.tier == tier].itertuples()
        rows = pd.DataFrame([measure(options, reference) for reference in chosen])
    print(f"{tier}: median ratio {rows.ratio.median():.1f}, lowest {rows.ratio.min():.1f}")
    if (rows.peer_timed == "recorded").any():
        print(
            "The peer's seconds were recorded on another machine, so the ratios are a guide only."
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder that holds reference.csv")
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
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="for a CSV file of each tier")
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
    sys.exit(wrong)


if __name__ == "__main__":
    main()
