"""Running a study: from its file to rows on disk, and a report."""

import json
import os
import warnings
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import pandas as pd

import imsetlp
from imsetlp.errors import InputError
from imsetlp.runtime.processes import Outcome, Task
from imsetlp.scores.catalogue import criterion_named
from imsetlp.study.methods import PATIENCE_SECONDS, Method, RunSettings
from imsetlp.study.pools import outcomes, pool_for
from imsetlp.study.runs.journal import RUN, Row, open_journal
from imsetlp.study.runs.plan import Plan, Recipe, read_plan
from imsetlp.study.runs.report.findings import disagreements
from imsetlp.study.runs.report.writing import check_folder, write_report
from imsetlp.study.runs.rows import read_study
from imsetlp.study.runs.run import check_learner, perform

_DIGESTS = {"data_digest": "the data", "truth_digest": "the truth", "learner_digest": "the learner"}


class DisagreementWarning(UserWarning):
    """A network scores above a bound that an exact method proved."""


def run_study(
    study: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> pd.DataFrame:
    """Do the runs of a study file that the folder `output` lacks, and write the report there.

    Returns the rows, as `read_study` does. docs/studies.md describes the file.

    Args:
        workers: How many local processes. By default, and at most, as many as the cores allow.
        scheduler: The address of a Dask scheduler, to use in their place.
        progress: Called with the number of runs finished, and the number in all.

    >>> _ = Path("study.toml").write_text('''
    ... methods = ["exact", "hc"]
    ... [[data]]
    ... random = { variables = 5 }
    ... rows = 200
    ... ''')
    >>> run_study("study.toml", "results")[["rows", "method", "status"]]
       rows method     status
    0   200  exact    optimal
    1   200     hc  heuristic
    """
    plan, folder = read_plan(Path(study)), Path(output)
    place = pool_for(workers, scheduler, plan.limits.threads)
    check_folder(folder)
    _check_learners(plan, study)
    with open_journal(folder) as journal:
        if pending := _pending(plan, journal.rows, folder):
            total = len(journal.rows) + len(pending)
            with place as pool:
                for settings, outcome in outcomes(pool, _tasks(plan, pending)):
                    journal.add(settings | _columns(outcome))
                    if progress:
                        progress(len(journal.rows), total)
        rows = read_study(folder)
        write_report(plan.title, rows, folder)
    for disagreement in disagreements(rows):
        warnings.warn(disagreement, DisagreementWarning, stacklevel=2)
    return rows


def _check_learners(plan: Plan, study: object) -> None:
    """Import each as its runs will, in another process."""
    foreign = [method for method in plan.methods if method.foreign]
    calls = {method.name: plan.files.packed(check_learner, method) for method in foreign}
    tasks = [(name, Task(call, patience=PATIENCE_SECONDS)) for name, call in calls.items()]
    with pool_for(1, None, 1) as pool:
        for name, outcome in outcomes(pool, tasks):
            if outcome.failure:
                raise InputError(f"{study}: methods: {name}: {outcome.message}")


def _pending(plan: Plan, rows: list[Row], folder: Path) -> list[tuple[Recipe, Method]]:
    """The runs that have no row yet. A study may have grown, but not changed in another way."""
    runs = [(problem, method) for problem in plan.problems for method in plan.methods]
    pending = {_identity(plan.settings(*run)): run for run in runs}
    for row in rows:
        run = pending.pop(_identity(row), None)
        if change := _change(row, plan.settings(*run)) if run else "the study has no such run":
            about = ", ".join(f"{key} {row[key]}" for key in RUN if row[key] is not None)
            raise InputError(
                f"{folder}: it holds a run ({about}), but {change}; choose another folder, so "
                "that the results are not mixed"
            )
    return list(pending.values())


def _identity(row: Row) -> tuple[object, ...]:
    return tuple(row[key] for key in RUN)


def _change(row: Row, settings: Row) -> str | None:
    """How a saved run differs from the one that the study would now do, if it does."""
    if row.get("criterion_settings") == {} and settings["criterion_settings"]:
        # Version 0.3 did not spell out its defaults, which were the criteria of those names.
        plain = criterion_named(row["criterion"]).settings()
        row = row | {"criterion_settings": json.loads(json.dumps(plain))}
    for key, value in json.loads(json.dumps(settings)).items():
        if row.get(key) != value:
            if key in _DIGESTS:
                return f"{_DIGESTS[key]} changed since"
            return f"{key} was {json.dumps(row.get(key))} and is now {json.dumps(value)}"
    return None


def _tasks(plan: Plan, pending: list[tuple[Recipe, Method]]) -> Iterator[tuple[Row, Task]]:
    time_limit, megabytes, threads = plan.limits
    for problem, runs in groupby(pending, key=lambda run: run[0]):
        instance, truth = problem.draw()
        settings = RunSettings(problem.seed, time_limit, threads)
        for _, method in runs:
            call = plan.files.packed(perform, method, instance, truth, settings)
            task = Task(call, megabytes * 1e6, PATIENCE_SECONDS)
            yield plan.settings(problem, method), task


def _columns(outcome: Outcome) -> Row:
    if outcome.failure is None:
        return dict(outcome.value)
    versions = {"imsetlp": imsetlp.__version__}
    return {"status": outcome.failure, "message": outcome.message, "versions": versions}
