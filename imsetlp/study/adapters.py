"""The structure learners of pgmpy, pyAgrum, causal-learn and flopsearch, behind one call.

They see numbers in place of names and labels, since each trips over some text. None takes a seed:
BOSS and GRaSP draw from Python's global generator, which `Learner` seeds, and FLOP from its own.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from imsetlp.data import DiscreteColumn, Table
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import read_graph
from imsetlp.interop.partial import extension_of

# As in the example of FLOP's own manual.
_FLOP_RESTARTS = 50
# The marks of an arrow and of an open edge in FLOP's matrix.
_FLOP_ARROW, _FLOP_EDGE = 1, 2


@dataclass(frozen=True)
class Settings:
    """What a learner is asked. An arrow is the places of its tail and its head."""

    criterion: Mapping[str, Any]
    max_parents: int | None
    time_limit: float | None
    forbidden: list[list[int]]
    required: list[list[int]]


@dataclass(frozen=True)
class Adapter:
    """A library's search. `module` is imported before the clock starts."""

    module: str
    search: Callable[[pd.DataFrame, Settings], Any]
    stops_itself: bool = False

    def __call__(self, table: Table, settings: Settings) -> DAG:
        frame = _numbered(table)
        name = dict(zip(map(str, frame), table.names, strict=True))
        found = read_graph(self.search(frame, settings))
        return extension_of(table.names, [(name[tail], name[head]) for tail, head in found.arrows])


def _numbered(table: Table) -> pd.DataFrame:
    columns = [
        pd.Categorical(column.codes, range(len(column.states)))
        if isinstance(column, DiscreteColumn)
        else column.values
        for column in table.columns
    ]
    frame = pd.DataFrame(dict(enumerate(columns)))
    frame.columns = frame.columns.astype(object)  # With pandas 2, pgmpy trips on NumPy's integers.
    # Sets of numbers have one order in every process, but pgmpy's regressions need words.
    return frame if _kind(frame) == "discrete" else frame.add_prefix("V")


def _states(frame: pd.DataFrame) -> dict[Any, list[int]]:
    return {v: list(frame[v].cat.categories) for v in frame if frame[v].dtype == "category"}


def _kind(frame: pd.DataFrame) -> str:
    discrete = len(_states(frame))
    return "discrete" if discrete == frame.shape[1] else "mixed" if discrete else "continuous"


def _checked_kind(frame: pd.DataFrame, library: str, *kinds: str) -> str:
    if (kind := _kind(frame)) not in kinds:
        remedy = "; see --discretize (discretize=)" if "discrete" in kinds else ""
        raise InputError(f"{library} takes no {kind} data{remedy}")
    return kind


def _pgmpy_score(frame: pd.DataFrame, settings: Settings) -> Any:
    from pgmpy import structure_score as scores

    name, states = settings.criterion["name"], _states(frame)
    if (kind := _kind(frame)) == "discrete" and name in ("bdeu", "bds"):
        dirichlet = scores.BDeu if name == "bdeu" else scores.BDs
        return dirichlet(
            frame, equivalent_sample_size=settings.criterion["ess"], state_names=states
        )
    title = {"k2": "K2", "aic": "AIC", "loglik": "LogLikelihood"}.get(name, "BIC")
    suffix = {"discrete": "", "continuous": "Gauss", "mixed": "CondGauss"}[kind]
    return getattr(scores, title + suffix)(frame, state_names=states)


def _pgmpy_hc(frame: pd.DataFrame, settings: Settings) -> Any:
    from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch

    names = list(frame)
    forbidden, required = (
        [(names[tail], names[head]) for tail, head in arrows]
        for arrows in (settings.forbidden, settings.required)
    )
    return HillClimbSearch(
        _pgmpy_score(frame, settings),
        max_indegree=settings.max_parents,
        expert_knowledge=ExpertKnowledge(forbidden, required),
        return_type="dag",
        show_progress=False,
    ).fit(frame)


def _pgmpy_ges(frame: pd.DataFrame, settings: Settings) -> Any:
    from pgmpy.causal_discovery import GES

    return GES(_pgmpy_score(frame, settings)).fit(frame)


def _pgmpy_pc(frame: pd.DataFrame, _settings: Settings) -> Any:
    from pgmpy.causal_discovery import PC

    return PC(variant="stable", show_progress=False).fit(frame)


def _pyagrum(algorithm: str, frame: pd.DataFrame, settings: Settings) -> Any:
    import pyagrum

    _checked_kind(frame, "pyAgrum", "discrete")
    template = pyagrum.BayesNet()
    for name, states in _states(frame).items():
        template.add(pyagrum.RangeVariable(str(name), "", 0, len(states) - 1))
    learner = pyagrum.BNLearner(frame.rename(columns=str), template)
    getattr(learner, algorithm)()
    _set_pyagrum_score(learner, settings.criterion)
    for tail, head in settings.forbidden:
        learner.addForbiddenArc(str(tail), str(head))
    for tail, head in settings.required:
        learner.addMandatoryArc(str(tail), str(head))
    if settings.max_parents is not None:
        learner.setMaxIndegree(settings.max_parents)
    if settings.time_limit:
        learner.setMaxTime(settings.time_limit)
    arrows = [map(learner.nameFromId, arc) for arc in learner.learnDAG().arcs()]
    return extension_of(learner.names(), [(tail, head) for tail, head in arrows])


def _set_pyagrum_score(learner: Any, criterion: Mapping[str, Any]) -> None:
    if (name := criterion["name"]) == "bdeu":
        learner.useScoreBD()  # Its BDeu has a prior of its own, to which `ess` would be added.
        learner.useBDeuPrior(criterion["ess"])
    else:
        title = {"k2": "K2", "aic": "AIC", "loglik": "Log2Likelihood"}.get(name, "BIC")
        getattr(learner, f"useScore{title}")()


def _causal_learn_ges(frame: pd.DataFrame, settings: Settings) -> Any:
    from causallearn.search.ScoreBased.GES import ges

    discrete = _checked_kind(frame, "causal-learn", "discrete", "continuous") == "discrete"
    score = "local_score_BDeu" if discrete else "local_score_BIC"
    # It adds an arrow to any variable that has at most this many already.
    before = None if settings.max_parents is None else settings.max_parents - 1
    return ges(frame.to_numpy(float), score, before, node_names=list(map(str, frame)))["G"]


def _causal_learn_pc(frame: pd.DataFrame, _settings: Settings) -> Any:
    from causallearn.search.ConstraintBased.PC import pc

    discrete = _checked_kind(frame, "causal-learn", "discrete", "continuous") == "discrete"
    test, names = "chisq" if discrete else "fisherz", list(map(str, frame))
    return pc(frame.to_numpy(float), indep_test=test, show_progress=False, node_names=names)


def _causal_learn_boss(frame: pd.DataFrame, settings: Settings) -> Any:
    from causallearn.search.PermutationBased.BOSS import boss

    return boss(frame.to_numpy(float), **_permutation_options(frame, settings))


def _causal_learn_grasp(frame: pd.DataFrame, settings: Settings) -> Any:
    from causallearn.search.PermutationBased.GRaSP import grasp

    return grasp(frame.to_numpy(float), **_permutation_options(frame, settings))


def _permutation_options(frame: pd.DataFrame, settings: Settings) -> dict[str, Any]:
    """The arguments that BOSS and GRaSP share. Their default penalty is four times BIC's."""
    discrete = _checked_kind(frame, "causal-learn", "discrete", "continuous") == "discrete"
    return {
        "score_func": "local_score_BDeu" if discrete else "local_score_BIC_from_cov",
        "parameters": {"lambda_value": _bic_multiple(frame, settings) / 2},
        "verbose": False,
        "node_names": list(map(str, frame)),
    }


def _flop(frame: pd.DataFrame, settings: Settings) -> Any:
    """Its timeout is not used, since in version 0.3 a search may then never return."""
    from flopsearch import flop

    _checked_kind(frame, "FLOP", "continuous")
    names = list(frame)
    if len(names) == 1:  # FLOP panics on it.
        return extension_of(names, [])
    marks = flop(frame.to_numpy(float), _bic_multiple(frame, settings), restarts=_FLOP_RESTARTS)
    return flop_graph(marks, names)


def flop_graph(marks: Any, names: list[Any]) -> DAG:
    """A member of the equivalence class that FLOP's matrix describes."""
    arrows, edges = (
        [(names[tail], names[head]) for tail, head in np.argwhere(pairs)]
        for pairs in (marks == _FLOP_ARROW, np.triu(marks == _FLOP_EDGE))
    )
    return extension_of(names, arrows, edges)


def _bic_multiple(frame: pd.DataFrame, settings: Settings) -> float:
    """The penalty for a parameter, in units of BIC's ½ ln N. All criteria but AIC get BIC's."""
    return 2 / math.log(max(2, len(frame))) if settings.criterion["name"] == "aic" else 1.0


ADAPTERS = {
    "pgmpy:hc": Adapter("pgmpy.causal_discovery", _pgmpy_hc),
    "pgmpy:ges": Adapter("pgmpy.causal_discovery", _pgmpy_ges),
    "pgmpy:pc": Adapter("pgmpy.causal_discovery", _pgmpy_pc),
    "pyagrum:hc": Adapter("pyagrum", partial(_pyagrum, "useGreedyHillClimbing"), stops_itself=True),
    "pyagrum:tabu": Adapter(
        "pyagrum", partial(_pyagrum, "useLocalSearchWithTabuList"), stops_itself=True
    ),
    "causal-learn:ges": Adapter("causallearn.search.ScoreBased.GES", _causal_learn_ges),
    "causal-learn:pc": Adapter("causallearn.search.ConstraintBased.PC", _causal_learn_pc),
    "causal-learn:boss": Adapter("causallearn.search.PermutationBased.BOSS", _causal_learn_boss),
    "causal-learn:grasp": Adapter("causallearn.search.PermutationBased.GRaSP", _causal_learn_grasp),
    "flopsearch:flop": Adapter("flopsearch", _flop),
}
