"""Running a bootstrap, and taking up one that was interrupted."""

import json
import os
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from imsetlp.blanks import fill_blanks
from imsetlp.data import ReadingOptions, Table
from imsetlp.errors import InputError, check_whole, located
from imsetlp.learn import answer
from imsetlp.problem import KnowledgeSource, TableProblem, read
from imsetlp.request import Request
from imsetlp.runtime.processes import Task
from imsetlp.runtime.watch import Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.custom import LocalScore, SetScore
from imsetlp.scores.parent_limit import ParentLimit, asked_limit
from imsetlp.study.bootstrap.learning import ResampleLearner
from imsetlp.study.bootstrap.result import (
    Bootstrap,
    EdgeFrequencies,
    Resample,
    check_threshold,
    read_bootstrap,
    resamples_in,
)
from imsetlp.study.instance import Instance, problem_record, read_instance, table_digest
from imsetlp.study.pools import outcomes, pool_for
from imsetlp.study.pools.packing import Files
from imsetlp.study.resampling import Resampler


def bootstrap(
    data: object,
    *,
    resamples: int = 100,
    seed: int = 0,
    threshold: float = 0.5,
    replacement: bool = False,
    score: Score = None,
    max_parents: ParentLimit = "auto",
    knowledge: KnowledgeSource = None,
    time_limit: float | None = None,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    resume: EdgeFrequencies | str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Bootstrap:
    """Learn the best network of each resample (Friedman, Goldszmidt and Wyner, 1999).

    Every resample keeps the whole table's states, criterion and parent limit. The arguments that
    are not listed here are `learn`'s. After Ctrl-C it returns the resamples that are finished, and
    `complete` is False.

    Args:
        seed: The same seed gives the same resamples, wherever they are learnt.
        threshold: The averaged network has the edges of more than this share of the resamples.
        replacement: Draw as many rows as the table has, with replacement. By default a resample is
            63% of the rows, each once, because repeated rows look like dependence.
        time_limit: Seconds for each resample. One that reaches it counts with its best network.
        threads: For each resample. By default 1.
        workers: How many local processes. By default, and at most, as many as the cores allow.
        scheduler: The address of a Dask scheduler, to use in their place.
        resume: An earlier bootstrap of this table with these settings, or its JSON file. Only the
            resamples that it lacks are learnt.
        progress: Called with the number of resamples learnt, and the number in all.

    >>> found = bootstrap({"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}, resamples=5)
    >>> found.optimal
    5
    >>> found.edges[["from", "to", "frequency", "direction"]]
       from   to  frequency  direction
    0  rain  wet        1.0        0.5
    """
    resamples = check_whole("resamples", resamples, least=1)
    seed = check_whole("seed", seed, least=0)
    threshold = check_threshold(threshold)
    threads = 1 if threads is None else check_whole("threads", threads, least=1)
    place = pool_for(workers, scheduler, threads)
    source = read(data, score, Watch().threads, blanks=True, **reading)
    if isinstance(source, Table) and source.blanks:
        table, problem = source, _filled_in(source, score, max_parents, knowledge)
        whole = Instance(table, score, max_parents, problem.knowledge)
    else:
        whole, problem = read_instance(source, score, max_parents, knowledge, "the bootstrap")
        table = problem.table
    if isinstance(problem.criterion, SetScore | LocalScore):
        raise InputError("a score function does not see the rows, so resampling cannot change it")
    settings = problem_record(problem) | {
        "time_limit": time_limit,
        "replacement": bool(replacement),
    }
    digest, resampler, files = table_digest(table), Resampler(table), Files()
    earlier = {} if resume is None else _resumed(resume, digest, settings | {"seed": seed})
    learnt = {number: resample for number, resample in earlier.items() if number < resamples}

    def drawn(number: int) -> Table:
        return resampler.resample(np.random.default_rng([seed, number]), replacement)

    with place as pool:
        given = asked_limit(max_parents), problem.knowledge
        result, cuts = answer(table, whole.score, *given, Request(), Watch(time_limit, None))
        if result.status == "interrupted":
            raise KeyboardInterrupt
        learner = ResampleLearner(problem.criterion, *given, time_limit, threads, cuts)
        with located("resample 1 failed"):
            learner = learner.after_trying(drawn(0))
        tasks = (
            (number, Task(files.packed(learner.learn, drawn(number))))
            for number in range(resamples)
            if number not in learnt
        )
        try:
            for number, outcome in outcomes(pool, tasks):
                if outcome.failure:
                    raise InputError(f"resample {number + 1} failed: {outcome.message}")
                learnt[number] = outcome.value
                if progress:
                    progress(len(learnt), resamples)
        except KeyboardInterrupt:
            if not learnt:
                raise
    numbers = tuple(sorted(learnt))
    graphs, statuses, proved = zip(*(learnt[number] for number in numbers), strict=True)
    return Bootstrap(
        result, graphs, statuses, seed, threshold, numbers, resamples, settings, digest, proved
    )


def _filled_in(
    table: Table, score: Score, max_parents: ParentLimit, knowledge: KnowledgeSource
) -> TableProblem:
    """The question as `learn` settles it. Each resample then fills in its own blanks."""
    done = fill_blanks(table, score, max_parents, knowledge, watch := Watch())
    if watch.reason == "interrupted":
        raise KeyboardInterrupt
    return TableProblem(done.table, done.criterion, max_parents, knowledge)


def _resumed(
    earlier: EdgeFrequencies | str | os.PathLike[str], digest: str, settings: dict[str, Any]
) -> dict[int, Resample]:
    """An earlier bootstrap's resamples, provided that this one would give the same."""
    in_memory = isinstance(earlier, EdgeFrequencies)
    saved = earlier if isinstance(earlier, EdgeFrequencies) else read_bootstrap(earlier)
    record = json.loads(saved.to_json())
    with located("the bootstrap to resume" if in_memory else f"{earlier} cannot be resumed"):
        if "learnt" not in record:
            raise InputError("it is from before 0.4, and does not hold its resamples")
        if record["data_digest"] != digest:
            raise InputError("it is of another table, or of this one read in another way")
        before = record["settings"] | {"seed": record["seed"]}
        for key, value in json.loads(json.dumps(settings)).items():
            if before.get(key) != value:
                was, now = json.dumps(before.get(key)), json.dumps(value)
                raise InputError(f"its {key} was {was:.80} and is now {now:.80}")
    return resamples_in(record)
