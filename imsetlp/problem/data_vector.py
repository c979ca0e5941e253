"""From a table to its data vector."""

from collections.abc import Callable
from typing import Unpack

from imsetlp.data import ReadingOptions
from imsetlp.errors import check_whole
from imsetlp.problem import pose
from imsetlp.runtime.watch import Progress, Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.vectors import DataVector


def data_vector(
    data: object,
    *,
    score: Score = None,
    max_size: int | None = None,
    threads: int | None = None,
    progress: Callable[[Progress], object] | None = None,
    **reading: Unpack[ReadingOptions],
) -> DataVector:
    """The data vector t_D of a table, under a criterion that is a set function.

    It has a coordinate for every set of variables, or with `max_size` for the sets of up to that
    many and for the set of all. `learn` takes it in place of the table.

    >>> from imsetlp import BDeu
    >>> t = data_vector({"a": [0, 0, 1, 1], "b": [0, 0, 1, 1]}, score=BDeu(ess=4))
    >>> round(t.saturated, 4), round(t[{"a", "b"}], 4)
    (-5.3471, 0.9527)
    """
    max_parents = None if max_size is None else check_whole("max_size", max_size, least=1) - 1
    watch = Watch(threads=threads)
    problem = pose(data, score, 0, watch.threads, **reading)
    with watch.phase("scoring"):
        return watch.run_whole(lambda: problem.data_vector(max_parents, watch), progress)
