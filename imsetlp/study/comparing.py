"""Methods and graphs, measured against the optimum on one table."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from imsetlp.data import ReadingOptions
from imsetlp.data.writing import check_not_input
from imsetlp.errors import InputError, check_whole
from imsetlp.graphs import DAG
from imsetlp.graphs.dag import parent_lists
from imsetlp.interop.graphs import GraphSource
from imsetlp.problem import KnowledgeSource, TableProblem, pose
from imsetlp.runtime.files import write_atomically
from imsetlp.runtime.watch import Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.solvers.solve import tolerance
from imsetlp.study.comparison_tables import frame_of, json_list, summary, writer_for
from imsetlp.study.contestants import (
    EXACT,
    HEURISTICS,
    Answer,
    Contestant,
    MethodLike,
    graph_contestant,
    graph_for,
    method_contestant,
    scored,
)
from imsetlp.study.distances import distances

FORMAT, FORMAT_VERSION = "imsetlp-comparison", 1


@dataclass(frozen=True, repr=False)
class Comparison:
    """A record in `rows` for each method and graph.

    `best` is the highest score of a graph within the question, and no such graph scores above
    `bound`. Either is None where nothing gave one.
    """

    rows: list[dict[str, Any]]
    best: float | None
    bound: float | None
    settings: dict[str, Any]
    data: dict[str, Any]

    @property
    def optimum(self) -> float | None:
        """The best score, if it is proved to be the best."""
        return self.best if _meet(self.best, self.bound) else None

    def to_frame(self) -> pd.DataFrame:
        """A row for each method, with a column for each number."""
        return frame_of(self.rows)

    def to_dict(self) -> dict[str, Any]:
        """The comparison in the plain types of JSON."""
        about = {"format": FORMAT, "format_version": FORMAT_VERSION}
        return about | asdict(self) | {"optimum": self.optimum}

    def to_json(self) -> str:
        """A list of the rows."""
        return json_list(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write .json, a table as .csv, .md or .tex, or a figure as .pdf or .png."""
        write = writer_for(path := Path(path))
        check_not_input(path, self.data["source"])
        write_atomically(path, write(self.to_dict()))

    def __repr__(self) -> str:
        return summary(self.to_dict())

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        """Without matplotlib, a notebook shows the tables."""
        if not find_spec("matplotlib"):
            return None
        from imsetlp.study.comparison_figure import figure

        return figure(self.to_dict(), "png"), {"width": 760}


def compare(
    data: object,
    methods: MethodLike | Sequence[MethodLike] | Mapping[str, MethodLike] = (EXACT, *HEURISTICS),
    *,
    graphs: Sequence[GraphSource] | Mapping[str, GraphSource] = (),
    truth: GraphSource | None = None,
    score: Score = None,
    max_parents: ParentLimit = "auto",
    knowledge: KnowledgeSource = None,
    time_limit: float | None = None,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[str], object] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Comparison:
    """Put one question to several methods, and measure each graph against the optimum.

    The exact solver always runs, since the gaps need it. Other arguments are as in `learn`.

    Args:
        methods: "exact", "ilp", "dp", a heuristic, an adapter such as "pgmpy:hc",
            "module:function", or a function from a DataFrame to a graph. A mapping names the rows.
        graphs: A list of graphs that were found elsewhere, or a mapping from names to them.
        truth: The network from which the data came, for a second set of distances.
        time_limit: Seconds for each method. Other people's learners are not stopped at it.
        progress: Called with each row's name, as its turn comes.

    >>> data = {"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}
    >>> comparison = compare(data, ["exact", "hc"], graphs={"empty": "[rain][wet]"})
    >>> comparison.to_frame()["gap"].round(2).to_dict()
    {'exact': 0.0, 'hc': 0.0, 'empty': 13.02}
    """
    watch, seed = Watch(time_limit, threads), check_whole("seed", seed, least=0)
    running = {"time_limit": watch.time_limit, "threads": watch.threads, "seed": seed}
    # Under a stated limit, the heuristics may manage a table that the exact solver refuses.
    problem = pose(
        data, score, max_parents, watch.threads, knowledge, max_parents != "auto", **reading
    )
    if not isinstance(problem, TableProblem):
        raise InputError("a comparison needs the table itself, and not its scores")
    true_dag = None if truth is None else graph_for(truth, problem)
    contestants = _contestants(methods, graphs, problem, running)
    answers = _answers({EXACT: method_contestant(EXACT, problem, running)} | contestants, progress)
    rows, best, bound = _judged(answers, problem, true_dag)
    settings = {
        "score": dict(problem.criterion_record()),
        "max_parents": problem.limit_in_force,
        "knowledge": problem.knowledge.to_dict() if problem.knowledge else None,
        **running,
    }
    listed = [rows[name] for name in contestants]
    return Comparison(listed, best, bound, settings, problem.data_record())


def _contestants(
    methods: Any, graphs: Any, problem: TableProblem, running: Mapping[str, Any]
) -> dict[str, Contestant]:
    entries = [
        *((name, method_contestant(m, problem, running)) for name, m in _named(methods, "method")),
        *((name, graph_contestant(graph, problem)) for name, graph in _named(graphs, "graph")),
    ]
    names = [name for name, _ in entries]
    for repeated in (name for name in names if names.count(name) > 1):
        raise InputError(f"two rows would be called {repeated!r}; list it once, or name the rows")
    if not entries:
        raise InputError("there is nothing to compare; give --methods or --graph (graphs=)")
    if EXACT in names and not any(name == m == EXACT for name, m in _named(methods, "method")):
        raise InputError(f"only the exact solver's row can be called {EXACT!r}")
    return dict(entries)


def _named(given: Any, noun: str) -> list[tuple[str, Any]]:
    if isinstance(given, Mapping):
        return [(str(name), item) for name, item in given.items()]
    items = given if isinstance(given, list | tuple) else [given]
    return [(_name_of(item) or f"{noun} {place}", item) for place, item in enumerate(items, 1)]


def _name_of(item: object) -> str | None:
    """A file's or a function's name. A model string is too long for one, and a lambda has none."""
    name = str(item) if isinstance(item, str | os.PathLike) else getattr(item, "__name__", "<")
    return None if name.startswith(("[", "<")) else name


def _answers(
    contestants: Mapping[str, Contestant], progress: Callable[[str], object] | None
) -> dict[str, Answer]:
    """Ctrl-C ends the method that is running, and those after it do not start."""
    answers = dict.fromkeys(contestants, Answer("interrupted"))
    for name, contestant in contestants.items():
        if progress:
            progress(name)
        answers[name] = contestant()
        if answers[name].status == "interrupted":
            break
    return answers


def _judged(
    answers: Mapping[str, Answer], problem: TableProblem, truth: DAG | None
) -> tuple[dict[str, dict[str, Any]], float | None, float | None]:
    """The rows by name, the best score within the question, and the lowest bound."""
    marked = {name: scored(answer, problem) for name, answer in answers.items()}
    within = [(s, a.dag) for a, s in marked.values() if s is not None and a.status != "outside"]
    best = max((score for score, _ in within), default=None)
    bound = min((a.bound for a in answers.values() if a.bound is not None), default=None)
    # Of graphs that tie, the exact solver's comes first.
    optimum = next((dag for score, dag in within if _meet(score, bound)), None)
    rows = {
        name: {
            "method": name,
            "status": answer.status,
            "score": score,
            **_gaps(score, best, bound),
            "seconds": answer.seconds,
            "note": answer.note,
            "to_optimum": answer.dag and optimum and distances(answer.dag, optimum),
            "to_truth": answer.dag and truth and distances(answer.dag, truth),
            "parents": answer.dag and parent_lists(answer.dag),
        }
        for name, (answer, score) in marked.items()
    }
    return rows, best, bound


def _gaps(score: float | None, best: float | None, bound: float | None) -> dict[str, Any]:
    if score is None:
        return {"gap": None, "gap_range": None}
    least, most = (
        None if end is None else 0.0 if _meet(score, end) else end - score for end in (best, bound)
    )
    if _meet(best, bound):
        return {"gap": least, "gap_range": [least, least]}
    return {"gap": None, "gap_range": [least, most]}


def _meet(score: float | None, other: float | None) -> bool:
    return score is not None and other is not None and abs(other - score) <= tolerance(score)
