"""Time the hard cases of the runners-up, and the default bootstrap.

python -m benchmarks.further CORPUS [--part runners_up|bootstrap] [--only TABLE] [--page]

Times are in seconds, with compiled kernels. Lists are under BDeu with at most 3 parents, on one
thread. Each bootstrap is run once, with 100 resamples of up to 9,000 rows by 21 columns, on two
workers.
"""

import pandas as pd

import imsetlp
from benchmarks.page import figure
from benchmarks.parts import parser_for, run_parts
from benchmarks.timing import median_time, timed

# The table, the length of the list, and the forbidden ancestors. These cost 2.9 and 25 in score.
LISTS = [
    ("alarm_1000", 10, ["LVFAILURE ~> BP"]),
    ("alarm_1000", 10, ["INTUBATION ~> BP"]),
    ("win95pts_1000", 100, []),
]
RESAMPLED = ["alarm_10000", "insurance_10000", "hailfinder_10000", "mushroom"]
ROWS, COLUMNS = 9000, 21


def runners_up(options):
    settings = {"score": "bdeu", "max_parents": 3, "threads": 1}
    for table, top, forbidden in LISTS:
        if options.only and table not in options.only:
            continue
        path, knowledge = (
            options.corpus / f"discrete/{table}.csv",
            imsetlp.Knowledge(forbid=forbidden),
        )
        imsetlp.learn(path, top=2, **settings | {"max_parents": 2})
        seconds, result = median_time(imsetlp.learn, path, knowledge=knowledge, top=top, **settings)
        assert result.status == "optimal" and len(result.top) == top
        yield {
            "table": table,
            "forbidden": ", ".join(forbidden),
            "top": top,
            "optimum": figure(seconds - result.seconds["ranking"]),
            "with the list": figure(seconds),
        }


def bootstrap(options):
    for table in options.only or RESAMPLED:
        path = options.corpus / f"discrete/{table}.csv"
        frame = pd.read_csv(path, dtype=str, keep_default_na=False).iloc[:ROWS, :COLUMNS]
        imsetlp.learn(frame, effort=0.1)
        seconds, found = timed(imsetlp.bootstrap, frame, workers=2)
        limits = [limit for limit in found.proved_limits if limit is not None]
        yield {
            "table": table,
            "seconds": figure(seconds),
            "of which the whole table": figure(found.result.seconds["total"]),
            "resamples optimal": found.optimal,
            "others proved up to": f"{min(limits)} parents" if limits else "",
        }


if __name__ == "__main__":
    run_parts(parser_for(__doc__), (runners_up, bootstrap), prefix="further_")
