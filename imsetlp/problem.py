"""What is asked: the best network for which data, under which criterion, limit and knowledge."""

import functools
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Unpack

import numpy as np

from imsetlp.data import DiscreteColumn, ReadingOptions, Table, read_table
from imsetlp.data.experiments import targets_in
from imsetlp.data.files import extension
from imsetlp.errors import InputError, check_whole, located
from imsetlp.graphs import DAG
from imsetlp.knowledge.constraints import Ban, Constraints
from imsetlp.knowledge.statements import Knowledge
from imsetlp.knowledge.witness import witness
from imsetlp.names import in_order
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.watch import Progress, Watch
from imsetlp.scores.candidates import Candidates, ListedCandidates, ScoredCandidates, obeying
from imsetlp.scores.catalogue import Score, accepted_by, resolve
from imsetlp.scores.conditioning import bans_of_time, check_has_maximum
from imsetlp.scores.criterion import Criterion, CriterionRecord, SetFunction
from imsetlp.scores.families import LocalScores
from imsetlp.scores.jkl import check_admits_a_dag, holds_local_scores, read_jkl
from imsetlp.scores.on_demand import FamilyScorer
from imsetlp.scores.parent_limit import ParentLimit, asked_limit, check_scores_fit
from imsetlp.scores.pruning import ScoresOfChild, with_arrow_scores
from imsetlp.scores.set_function import SetValues
from imsetlp.scores.structure import StructurePrior
from imsetlp.scores.subsets import subsets_of
from imsetlp.scores.vectors import DataVector

if TYPE_CHECKING:
    from imsetlp.scores.forms import Forms

# Knowledge, a file of it, or a function of the variables' names that gives it.
KnowledgeSource: TypeAlias = (
    Knowledge | str | os.PathLike[str] | Callable[[tuple[str, ...]], Knowledge] | None
)


class Scored(NamedTuple):
    """Data that come with their scores, and the name by which messages call them."""

    scores: LocalScores | DataVector
    source: str


def read(
    data: object,
    score: Score,
    threads: int,
    blanks: bool = False,
    **reading: Unpack[ReadingOptions],
) -> Table | Scored:
    """A table, read for the criterion, or else a file of local scores or a data vector."""
    path = Path(data) if isinstance(data, str | os.PathLike) else Path()
    if holds_local_scores(path):
        _refuse_options(str(path), score=score, **(reading | {"encoding": None}))
        return Scored(read_jkl(path, reading.get("encoding")), str(path))
    if isinstance(data, DataVector):
        _refuse_options("the data vector", score=score, **reading)
        return Scored(data, "the data vector")
    if extension(path) == ".json":
        _refuse_options(str(path), score=score, **reading)
        return Scored(DataVector.load(path), str(path))
    return read_table(data, accepted_by(score), threads=threads, blanks=blanks, **reading)


def pose(
    data: object,
    score: Score,
    max_parents: ParentLimit,
    watch: Watch,
    knowledge: KnowledgeSource = None,
    **reading: Unpack[ReadingOptions],
) -> "Problem":
    """Settle the criterion, the parent limit and the knowledge. The data are read if need be."""
    limit = asked_limit(max_parents)
    source = data if isinstance(data, Scored) else read(data, score, watch.threads, **reading)
    if isinstance(source, Table):
        return TableProblem(*resolve(source, score), limit, knowledge, watch)
    if isinstance(source.scores, DataVector):
        return VectorProblem(source.scores, source.source, limit, knowledge, watch)
    return ListedProblem(source.scores, source.source, limit, knowledge, watch)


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
    problem = pose(data, score, 0, watch, **reading)
    with watch.phase("scoring"):
        return watch.run_whole(lambda: problem.data_vector(max_parents, watch), progress)


class Problem(ABC):
    """Data that have been read and checked, and can be turned into scored families."""

    # Whether the search may end with no proof, once it has done a fixed amount of work.
    budgeted = False
    # Whether the score is conditional on part of the table, such as values that were set.
    conditioned = False

    def __init__(
        self,
        names: tuple[str, ...],
        max_parents: ParentLimit,
        knowledge: KnowledgeSource,
        watch: Watch | None,
        *bans: Ban,
    ) -> None:
        self.names, self.knowledge = names, _knowledge_in(knowledge, names)
        self.max_parents = self._at_most_all(max_parents)  # n − 1 where there is no limit
        self.constraints = Constraints.of(self.knowledge, names, *bans)
        self.model_constraints = Constraints.of(Knowledge(), names, *bans)
        self.witness = witness(self.constraints, self.max_parents, watch)  # some allowed network

    @property
    def limit_in_force(self) -> int | None:
        """The parent limit, or None if it rules out no network."""
        return self.max_parents if self.max_parents < len(self.names) - 1 else None

    @property
    def score_equivalent(self) -> bool:
        return True

    @property
    def has_classes(self) -> bool:
        """Whether equivalent DAGs score alike, where no experiment tells them apart."""
        return self.score_equivalent

    @cached_property
    def targets(self) -> list[list[str]]:
        """The variables that each experiment set."""
        return targets_in(self.data_record())

    @property
    def constant(self) -> tuple[str, ...]:
        """The variables with one state, at which no arrow can raise the score."""
        return ()

    @cached_property
    def arrow_scores(self) -> Floats:
        """[child, parent]: what the structure prior adds for an arrow."""
        record = (self.criterion_record() or {}).get("structure_prior")
        prior = StructurePrior.from_settings(record) if record else StructurePrior()
        return prior.arrow_scores(self.names)

    @cached_property
    def parent_cost(self) -> float:
        """About what a needless parent costs. Searches take it as their unit of score."""
        rows = max(self.data_record().get("rows") or 0, 10)
        return math.log(rows) / 2 + max(0.0, -float(np.median(self.arrow_scores[0])))

    @cached_property
    def search_constraints(self) -> Constraints:
        return self.isolating_constants(self.constraints)

    def isolating_constants(self, constraints: Constraints) -> Constraints:
        """Also forbid needless arrows at constant variables, on which rounding would decide."""
        needed = (constraints.required | constraints.neighbours()).nonzero()
        idle = {self.names.index(name) for name in self.constant}.difference(*needed)
        if not idle or constraints.ancestors:
            return constraints
        everyone = range(len(self.names))
        return constraints.banning(Ban(list(idle), everyone), Ban(everyone, list(idle)))

    @abstractmethod
    def data_record(self) -> dict[str, Any]:
        """Where the data came from and how they were read, for the result."""

    def criterion_record(self) -> dict[str, Any] | None:
        return None

    def data_vector(self, max_parents: int | None, watch: Watch) -> DataVector | None:
        """The coordinates that networks within a parent limit need, or None if the watch stops."""
        raise InputError("local scores determine no data vector; that needs the table")

    def family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild:
        """Every family's score, or minus infinity where the knowledge rules it out."""
        return obeying(self._family_scores(max_parents, watch), self.constraints, max_parents)

    @abstractmethod
    def family_scorer(self, watch: Watch) -> FamilyScorer:
        """For a search that asks for families one by one."""

    def candidates(self, max_parents: int, watch: Watch) -> Candidates:
        """Score every family up to a limit."""
        scores_of = self._family_scores(max_parents, watch)
        return ScoredCandidates(scores_of, max_parents, self.constraints, self.witness, watch)

    def score_of(self, dag: DAG) -> float:
        """Minus infinity if one of its families has no score."""
        parents = self.constraints.parents_in(dag)
        return math.fsum(self.local_score(child, own) for child, own in enumerate(parents))

    @abstractmethod
    def local_score(self, child: int, parents: Sequence[int]) -> float: ...

    def log_prior(self, dag: DAG) -> float:
        """The structure prior's share of a graph's score."""
        parents = self.constraints.parents_in(dag)
        return math.fsum(self.arrow_scores[v, p] for v, own in enumerate(parents) for p in own)

    def breach(self, dag: DAG) -> str | None:
        """Why the problem does not allow a graph, or None if it does."""
        if strangers := in_order(set(dag.names) ^ set(self.names)):
            name = strangers[0]
            return f"{name!r} is only in the {'graph' if name in dag.names else 'data'}"
        for name, parents in dag.parents.items():
            if len(parents) > self.max_parents:
                return f"{name!r} has {len(parents)} parents, and the limit is {self.max_parents}"
        return self.constraints.breach(dag)

    @abstractmethod
    def _family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild: ...

    def _at_most_all(self, max_parents: ParentLimit) -> int:
        others = len(self.names) - 1
        return min(max_parents, others) if isinstance(max_parents, int) else others


class TableProblem(Problem):
    """The best network for a table."""

    def __init__(
        self,
        table: Table,
        criterion: Criterion,
        max_parents: ParentLimit,
        knowledge: KnowledgeSource = None,
        watch: Watch | None = None,
    ) -> None:
        heads, tails = (
            np.unique(ends).tolist() for ends in criterion.forbidden_arrows(table).nonzero()
        )
        reason = f"{criterion.name} has no arrow from a continuous variable to a discrete one"
        bans = Ban(tails, heads, reason), *bans_of_time(table)
        super().__init__(table.names, max_parents, knowledge, watch, *bans)
        self.table, self.criterion, self.budgeted = table, criterion, max_parents == "auto"
        self.conditioned = criterion is not criterion.plain
        if self.conditioned and self.limit_in_force is None:
            check_has_maximum(criterion, table, int(self.constraints.max_parents.max()))

    @property
    def score_equivalent(self) -> bool:
        return self.criterion.score_equivalent

    @property
    def has_classes(self) -> bool:
        return self.criterion.plain.score_equivalent

    @cached_property
    def constant(self) -> tuple[str, ...]:
        if not self.criterion.ignores_constants:
            return ()
        rewarded = self.arrow_scores > 0
        return tuple(
            column.name
            for v, column in enumerate(self.table.columns)
            if isinstance(column, DiscreteColumn) and len(column.states) == 1
            if not (rewarded[v].any() or rewarded[:, v].any())
        )

    @cached_property
    def arrow_scores(self) -> Floats:
        return self.criterion.arrow_scores(self.table)

    @cached_property
    def forms(self) -> "Forms":
        from imsetlp.scores.forms import Forms

        return Forms(self.table, self.criterion)

    def data_record(self) -> dict[str, Any]:
        return self.table.record()

    def criterion_record(self) -> dict[str, Any]:
        return CriterionRecord.of(self.criterion, self.table)

    def data_vector(self, max_parents: int | None, watch: Watch) -> DataVector | None:
        criterion, n = self._set_function(), len(self.names)
        max_parents = self._at_most_all(max_parents)
        check_scores_fit(n, max_parents, 0, criterion.numbers_per_set(self.table), as_sets=True)
        whole, subsets = criterion.value(self.table, range(n)), subsets_of(n, max_parents + 1)
        values = criterion.set_values(self.table, subsets, watch)
        if watch.stopped:
            return None
        if (edges := self.arrow_scores).any():
            values += subsets.pair_sums(edges)
            whole += float(edges.sum()) / 2
        record, rows = self.criterion_record(), self.table.rows
        return DataVector(
            self.names, SetValues(subsets, values), whole, record, rows, self.constant
        )

    def family_scorer(self, watch: Watch) -> FamilyScorer:
        return FamilyScorer.of_table(self.table, self.criterion, watch)

    def local_score(self, child: int, parents: Sequence[int]) -> float:
        prior = float(self.arrow_scores[child, list(parents)].sum())
        return float(self.criterion.local_score(self.table, child, parents)) + prior

    def _family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild:
        scores_of = self.criterion.family_scores(self.table, max_parents, watch)
        return with_arrow_scores(scores_of, self.arrow_scores, max_parents)

    def _set_function(self) -> SetFunction:
        """The criterion, provided that its data vector states the whole problem."""
        criterion = self.criterion
        if self.conditioned:
            cause = "the score is conditional on the past, or on values that were set"
        elif not isinstance(criterion, SetFunction):
            cause = f"{criterion.name} is not score equivalent"
        elif not criterion.score_equivalent:
            cause = "the structure prior favours one direction of an edge"
        elif criterion.forbidden_arrows(self.table).any():
            cause = f"on mixed data {criterion.name} forbids arrows from continuous to discrete"
        else:
            return criterion
        raise InputError(f"{cause}, so it has no data vector")


class VectorProblem(Problem):
    """The best network for a data vector. By default, its largest sets give the parent limit."""

    def __init__(
        self,
        vector: DataVector,
        source: str,
        max_parents: ParentLimit,
        knowledge: KnowledgeSource,
        watch: Watch,
    ) -> None:
        limit = vector.max_size - 1 if max_parents == "auto" else max_parents
        super().__init__(vector.names, limit, knowledge, watch)
        self.vector, self._source = vector, source
        self._check_covers(self.max_parents)

    @property
    def constant(self) -> tuple[str, ...]:
        return self.vector.constant

    def data_record(self) -> dict[str, Any]:
        return {"source": self._source, "rows": self.vector.rows}

    def criterion_record(self) -> dict[str, Any]:
        return self.vector.criterion

    def data_vector(self, max_parents: int | None, watch: Watch) -> DataVector:
        if max_parents is None:
            return self.vector
        self._check_covers(max_parents := self._at_most_all(max_parents))
        return replace(self.vector, set_values=self.vector.set_values.up_to(max_parents + 1))

    def family_scorer(self, watch: Watch) -> FamilyScorer:
        return FamilyScorer.of_sets(self.vector.set_values)

    def local_score(self, child: int, parents: Sequence[int]) -> float:
        subsets, values = self.vector.set_values
        return float(values[subsets.number([*parents, child])] - values[subsets.number([*parents])])

    def _family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild:
        values = self.vector.set_values.up_to(max_parents + 1)
        return functools.partial(values.family_scores, stop=watch.stop)

    def _check_covers(self, max_parents: int) -> None:
        if max_parents >= (size := self.vector.max_size):
            raise InputError(
                f"{self._source}: it holds sets of up to {size} variables, "
                f"which cover at most {size - 1} parents"
            )


class ListedProblem(Problem):
    """The best network among the parent sets that a score file lists."""

    def __init__(
        self,
        listed: LocalScores,
        source: str,
        max_parents: ParentLimit,
        knowledge: KnowledgeSource,
        watch: Watch,
    ) -> None:
        within = listed.families.sizes() <= (
            max_parents if isinstance(max_parents, int) else np.inf
        )
        self.listed, self._families, self._source = listed, listed.families.take(within), source
        with located(source):
            check_admits_a_dag(LocalScores(listed.names, self._families), not within.all())
        super().__init__(listed.names, max_parents, knowledge, watch)

    @cached_property
    def score_equivalent(self) -> bool:
        """Whether each edge that is listed both ways gains the same both ways, up to rounding."""
        families, n = self._families, len(self.names)
        small = families.take(families.sizes() < 2)
        score = np.full((n, n + 1), np.nan)
        score[small.child, small.parents[:, 0]] = small.score
        gain = score[:, :n] - score[:, n:]
        return not (np.abs(gain - gain.T) > 1e-3 + 1e-8 * np.abs(families.score).max()).any()

    def data_record(self) -> dict[str, Any]:
        return {"source": self._source, "parent_sets": self._families.size}

    def candidates(self, max_parents: int, watch: Watch) -> Candidates:
        return ListedCandidates(self._families, self.constraints, self.witness)

    def family_scorer(self, watch: Watch) -> FamilyScorer:
        return FamilyScorer.of_list(self._families)

    def local_score(self, child: int, parents: Sequence[int]) -> float:
        return self._families.score_of(child, parents)

    def _family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild:
        raise InputError(f"{self._source}: it lists only some parent sets; this needs the table")


def _knowledge_in(source: KnowledgeSource, names: tuple[str, ...]) -> Knowledge:
    if isinstance(source, str | os.PathLike):
        from imsetlp.knowledge.files import read_knowledge

        return read_knowledge(Path(source), names)
    knowledge = source(names) if callable(source) else source
    if not isinstance(knowledge, Knowledge | None):
        raise InputError(f"knowledge must be a Knowledge or a file, not {type(source).__name__}")
    return knowledge or Knowledge()


def _refuse_options(source: str, **options: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        name = given[0]
        raise InputError(f"{source}: it holds scores, so --{name} ({name}=) does not apply")
