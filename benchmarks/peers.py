"""Timing other programs, as whole processes, from an integer-coded table to the answer."""

import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd


class Run(NamedTuple):
    seconds: float
    proven: bool
    score: float
    bound: float


def coded(table: Path) -> pd.DataFrame:
    frame = pd.read_csv(table, dtype="category", keep_default_na=False)
    return pd.DataFrame({f"v{k}": frame[name].cat.codes for k, name in enumerate(frame)})


def timed_process(command: list, folder: str | None = None) -> tuple[float, str]:
    began = time.perf_counter()
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - began, output


def gobnilp(binary: Path, file: Path, max_parents, time_limit: float, solve: bool = True) -> Run:
    settings = {"scoring/palim": -1 if max_parents is None else max_parents, "scoring/alpha": 1}
    settings |= {} if solve else {"onlyscores": "TRUE"}
    lines = [f"gobnilp/{key} = {value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.set").write_text("\n".join([*lines, f"limits/time = {time_limit}\n"]))
        if file.suffix != ".jkl":
            codes, file = coded(file), Path(folder, "table.dat")
            pd.concat([codes.max().to_frame().T + 1, codes]).to_csv(file, sep=" ", index=False)
        command = [binary.resolve(), "-g=run.set", f"-f={file.suffix[1:]}", file.resolve()]
        seconds, output = timed_process(command, folder)
    found = [re.search(rf"{side} Bound *: *(\S+)", output) for side in ("Primal", "Dual")]
    score, bound = (float(match[1]) if match else float("nan") for match in found)
    return Run(seconds, "[optimal solution found]" in output, score, bound)


def bene(script: Path, file: Path) -> Run:
    codes = coded(file)
    states = ["\t".join(map(str, [name, *range(codes[name].max() + 1)])) for name in codes]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "table.vd").write_text("\n".join(states) + "\n")
        codes.to_csv(Path(folder, "table.idt"), sep=" ", index=False, header=False)
        seconds, output = timed_process(
            [script.resolve(), "table.vd", "table.idt", "1", "out"], folder
        )
    score = float(output.split()[-1])
    return Run(seconds, True, score, score)
