"""Other people's learners, by name."""

import importlib
import inspect
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imsetlp.data import Table
from imsetlp.data.table import entries_of
from imsetlp.errors import InputError, check_choice
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import read_graph
from imsetlp.interop.tables import with_isolated
from imsetlp.networks.inference.drawing import frame_of
from imsetlp.problem import KnowledgeSource, TableProblem
from imsetlp.runtime.extras import needing
from imsetlp.scores.catalogue import Score, read_and_resolve
from imsetlp.scores.columns import states_in
from imsetlp.study.adapters import ADAPTERS, Settings

_LIBRARIES = {name.partition(":")[0] for name in ADAPTERS}


@dataclass(frozen=True)
class Learner:
    """A callable from a table, in any form that `learn` takes, to a DAG.

    A partially directed graph is extended to a DAG, or raises `NoExtensionError`. A learner that
    `stops_itself` returns its best graph at about the time limit.
    """

    search: Callable[[Table, Settings], Any]
    score: Score = None
    max_parents: int | None = None
    time_limit: float | None = None
    knowledge: KnowledgeSource = None
    seed: int = 0
    stops_itself: bool = False

    def __call__(self, data: object) -> DAG:
        table, criterion = read_and_resolve(data, self.score)
        if table.weights is not None:
            raise InputError("other learners take no weights; give one row for each case")
        if criterion is not criterion.plain:
            raise InputError("other learners take only independent rows that were observed")
        constraints = TableProblem(table, criterion, self.max_parents, self.knowledge).constraints
        marks = constraints.forbidden, constraints.required
        arrows = (np.argwhere(own.T).tolist() for own in marks)
        settings = Settings(criterion.settings(), self.max_parents, self.time_limit, *arrows)
        with _seeded(self.seed):
            return with_isolated(read_graph(self.search(table, settings)), table.names)


def learner_named(
    name: str | Callable[..., Any],
    *,
    score: Score = None,
    max_parents: int | None = None,
    time_limit: float | None = None,
    knowledge: KnowledgeSource = None,
    seed: int = 0,
) -> Learner:
    """An adapter such as "pgmpy:hc", or a function, as itself or as "module:function".

    An adapter passes on the criterion, the limits and the forbidden and required arrows, where its
    library takes them. A function gets a DataFrame, and returns anything that `read_graph` takes.
    The `seed` sets the global generators, and is passed to a function that requires a `seed`.
    Imports happen here, and not in the call.

    >>> learner_named(lambda frame: "[a][b|a]")({"a": ["x", "y"], "b": ["x", "y"]}).arrows
    (('a', 'b'),)
    """
    if isinstance(name, str) and name.partition(":")[0] in _LIBRARIES:
        adapter = ADAPTERS[check_choice("an adapter", name, ADAPTERS)]
        with needing("interop"):
            importlib.import_module(adapter.module)
        return Learner(
            adapter, score, max_parents, time_limit, knowledge, seed, adapter.stops_itself
        )
    function = name if callable(name) else _imported(name)
    extra = {"seed": seed} if _requires_seed(function) else {}
    return Learner(lambda table, _: function(_labelled(table), **extra), score, seed=seed)


def _requires_seed(function: Callable[..., Any]) -> bool:
    """A seed that has a default, as from `functools.partial`, is the user's own choice."""
    try:
        parameter = inspect.signature(function).parameters["seed"]
    except (KeyError, ValueError):  # A compiled function may have no signature.
        return False
    return parameter.default is parameter.empty


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed Python's and NumPy's global generators, and then put them back as they were."""
    pythons, numpys = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


def _imported(name: str) -> Callable[..., Any]:
    module, _, attribute = str(name).partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), attribute)):
        raise InputError(f"a learner is module:function or one of {', '.join(ADAPTERS)}: {name!r}")
    # Unlike `python -m`, an installed command does not look for modules where it is run.
    # It goes first, or a namesake elsewhere would be run in place of the file beside a study.
    sys.path.insert(0, here := str(Path.cwd()))
    try:
        function: object = getattr(importlib.import_module(module), attribute, None)
    except Exception as error:
        raise InputError(f"the learner {name!r} cannot be imported: {error}") from error
    finally:
        sys.path.remove(here)
    if not callable(function):
        raise InputError(f"the module {module!r} has no function {attribute!r}")
    return function


def _labelled(table: Table) -> pd.DataFrame:
    values = {c.name: entries_of(c) for c in table.columns}
    return frame_of(values, states_in(table)).copy()
