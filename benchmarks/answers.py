"""Time what `learn` can report beside the optimum.

python -m benchmarks.answers CORPUS [--page]

Each time is in seconds from the file, on one thread, with at most 3 parents and compiled kernels.
"""

from pathlib import Path

import imsetlp
from benchmarks.page import figure
from benchmarks.parts import parser_for, run_parts
from benchmarks.timing import median_time

TABLES = ["sachs_real", "insurance_1000", "alarm_1000", "alarm_10000", "hepar2_1000"]
ANSWERS = {"optimum": {}, "top 100": {"top": 100}, "margins": {"margins": True}}


def seconds(path: Path, settings: dict) -> str:
    run = median_time(imsetlp.learn, path, max_parents=3, threads=1, **settings)
    assert run.outcome.status == "optimal"
    return figure(run.seconds)


def answers(options):
    for table in options.only or TABLES:
        path = options.corpus / f"discrete/{table}.csv"
        imsetlp.learn(path, max_parents=3, top=2, margins=True)
        yield {"table": table} | {key: seconds(path, own) for key, own in ANSWERS.items()}


if __name__ == "__main__":
    run_parts(parser_for(__doc__), [answers])
