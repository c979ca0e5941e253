"""Methods and graphs, measured against the best network of one table."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import pandas as pd

from imsetlp.data import ReadingOptions
from imsetlp.data.writing import check_not_input
from imsetlp.errors import check_whole
from imsetlp.formats import COMPARISON, output_extension
from imsetlp.graphs import DAG
from imsetlp.graphs.dag import parent_lists
from imsetlp.interop.graphs import GraphSource
from imsetlp.problem import KnowledgeSource
from imsetlp.runtime.files import write_atomically
from imsetlp.runtime.watch import Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.solvers.incumbent import tolerance
from imsetlp.study.compare.contestants import Contest, Contestant, MethodLike
from imsetlp.study.compare.tables import TEXT_FORMATS, frame_of, json_list, summary
from imsetlp.study.distances import distances
from imsetlp.study.instance import problem_record, read_instance
from imsetlp.study.methods import EXACT, HEURISTICS, Answer, RunSettings
from imsetlp.study.pools.local import WorkerCache

COMPARISON_EXTENSIONS = (*TEXT_FORMATS, ".pdf", ".png")

# How wide a notebook shows the figure, in pixels.
_NOTEBOOK_WIDTH = 760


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
        return COMPARISON.header() | asdict(self) | {"optimum": self.optimum}

    def to_json(self) -> str:
        """A list of the rows."""
        return json_list(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write .json, a table as .csv, .md or .tex, or a figure as .pdf or .png."""
        write = _writer_for(path := Path(path))
        check_not_input(path, self.data["source"])
        write_atomically(path, write(self.to_dict()))

    def __repr__(self) -> str:
        return summary(self.to_dict())

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        """Without matplotlib, a notebook shows the tables."""
        if not find_spec("matplotlib"):
            return None
        from imsetlp.study.compare.figure import figure

        return figure(self.to_dict(), "png"), {"width": _NOTEBOOK_WIDTH}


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

    The exact solver always runs, since the gaps need it. Where it proves no optimum, graphs are
    measured against the best one known. Other arguments are as in `learn`.

    Args:
        methods: "exact", "ilp", "dp", a heuristic, an adapter such as "pgmpy:hc",
            "module:function", or a function from a DataFrame to a graph. A mapping names the rows.
        graphs: A list of graphs that were found elsewhere, or a mapping from names to them.
        truth: The network from which the data came, for a second set of distances.
        time_limit: Seconds for each method. Other people's learners then run in another process,
            so that they can be stopped.
        progress: Called with each row's name, as its turn comes.

    >>> data = {"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}
    >>> comparison = compare(data, ["exact", "hc"], graphs={"empty": "[rain][wet]"})
    >>> comparison.to_frame()["gap"].round(2).to_dict()
    {'exact': 0.0, 'hc': 0.0, 'empty': 9.78}
    """
    watch = Watch(time_limit, threads)
    settings = RunSettings(check_whole("seed", seed, least=0), watch.time_limit, watch.threads)
    instance, problem = read_instance(
        data, score, max_parents, knowledge, "a comparison", **reading
    )
    with closing(WorkerCache(watch.threads)) as workers:
        contest = Contest(instance, problem, settings, workers)
        true_dag = None if truth is None else contest.graph(truth)
        contestants = contest.contestants(methods, graphs)
        answers = _answers({EXACT: contest.method(EXACT)} | contestants, progress)
    reference = _Reference.of(answers.values())
    rows = [_row(name, answers[name], reference, true_dag) for name in contestants]
    asked = problem_record(problem) | settings._asdict()
    return Comparison(rows, reference.best, reference.bound, asked, problem.data_record())


def _writer_for(path: Path) -> Callable[[dict[str, Any]], bytes]:
    """What makes the file's content. A format that cannot be written is refused here."""
    suffix = output_extension(path, COMPARISON_EXTENSIONS)
    if suffix not in TEXT_FORMATS:
        from imsetlp.study.compare.figure import figure

        return partial(figure, file_format=suffix[1:])
    return lambda comparison: f"{TEXT_FORMATS[suffix](comparison)}\n".encode()


def _answers(
    contestants: Mapping[str, Contestant], progress: Callable[[str], object] | None
) -> dict[str, Answer]:
    """Ctrl-C ends the method that is running, and those after it do not start."""
    answers = dict.fromkeys(contestants, Answer("interrupted"))
    with suppress(KeyboardInterrupt):
        for name, contestant in contestants.items():
            if progress:
                progress(name)
            answers[name] = contestant()
            if answers[name].status == "interrupted":
                break
    return answers


class _Reference(NamedTuple):
    """The best allowed graph that any contestant gave, its score, and the lowest bound."""

    dag: DAG | None
    best: float | None
    bound: float | None

    @staticmethod
    def of(answers: Collection[Answer]) -> "_Reference":
        allowed = [answer for answer in answers if answer.status != "outside"]
        best = max((a.score for a in allowed if a.score is not None), default=None)
        bound = min((a.bound for a in answers if a.bound is not None), default=None)
        # Of graphs that tie, the exact solver's comes first.
        return _Reference(next((a.dag for a in allowed if _meet(a.score, best)), None), best, bound)


def _row(name: str, answer: Answer, reference: _Reference, truth: DAG | None) -> dict[str, Any]:
    dag, proved = answer.dag, _meet(reference.best, reference.bound)
    to_reference = dag and reference.dag and distances(dag, reference.dag)
    return {
        "method": name,
        "status": answer.status,
        "score": answer.score,
        **_gaps(answer.score, reference.best, reference.bound),
        "seconds": answer.seconds,
        "note": answer.note,
        "to_optimum": to_reference if proved else None,
        "to_best": None if proved else to_reference,
        "to_truth": dag and truth and distances(dag, truth),
        "parents": dag and parent_lists(dag),
    }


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
