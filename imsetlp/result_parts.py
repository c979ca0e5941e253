"""The typed parts of a result: its settings, its proof, and the answers beyond the best network."""

from typing import Any, Literal, get_args

from imsetlp.formats import Record
from imsetlp.graphs import DAG
from imsetlp.graphs.numbered import drawn_dags
from imsetlp.solvers.heuristics import Heuristic

Status = Literal[
    "optimal", "unproven", "heuristic", "gap_limit", "time_limit", "memory_limit", "interrupted"
]


class Settings(Record):
    """What `learn` was asked. `score` describes the criterion, unless the scores came from a file.

    `max_parents` is the user's limit on each variable's parents, or None.
    """

    score: dict[str, Any] | None
    max_parents: int | None
    knowledge: dict[str, Any] | None = None
    time_limit: float | None = None
    effort: float | None = None
    threads: int | None = None
    gap: float | None = None
    method: str | None = None
    formulation: str | None = None
    solver: str | None = None
    seed: int | None = None
    restarts: int | None = None
    knowledge_cost: bool | None = None
    top: int | None = None
    within: float | None = None
    margins: bool | None = None
    posterior: bool | Literal["sample"] | None = None
    certificate: bool | None = None  # Whether the one that was asked for could be written.

    @property
    def is_heuristic(self) -> bool:
        return self.method in get_args(Heuristic)

    @property
    def score_equivalent(self) -> bool:
        return bool((self.score or {}).get("score_equivalent", True))

    @property
    def forbids_arrows(self) -> bool:
        """Whether the criterion allows no arrow from a continuous variable to a discrete one."""
        return "forbidden_arrows" in (self.score or {})


class Proof(Record):
    """What was proved about a network.

    Attributes:
        statement: The claim in words, such as "optimal among all networks".
        max_parents: The largest limit within which no network scores more. It is None if the proof
            covers every allowed network, and if there is no such limit; the status tells which.
        next_step: A sentence that says what would take the proof further, or None.
    """

    statement: str
    max_parents: int | None
    next_step: str | None


class Snapshot(Record):
    """The best score and the bound at one moment of the search."""

    seconds: float
    score: float | None
    bound: float | None


class Margin(Record):
    """The score that the best network loses without one edge, and without its direction.

    A loss is None where no allowed network does without. `direction` is None too unless the arrow
    is `compelled`.
    """

    tail: str
    head: str
    compelled: bool
    adjacency: float | None
    direction: float | None


class RankedNetwork(Record):
    """One of the best networks, its Bayes factor against the best, and its share of the list."""

    score: float
    parents: dict[str, list[str]]
    bayes_factor: float
    log_bayes_factor: float
    share: float


class EdgeShare(Record):
    """The share of the listed networks that have an edge, and that compel it each way."""

    tail: str
    head: str
    directed: bool
    share: float
    forward: float
    backward: float


class RankingSummary(Record):
    """What the list of best networks holds, whether it is whole, and which edges it agrees on."""

    of: Literal["equivalence classes", "DAGs"]
    complete: bool
    cap: int
    edge_shares: list[EdgeShare]


class ArrowProbability(Record):
    """The posterior probability of one arrow. `error` is its standard error, if it was sampled."""

    tail: str
    head: str
    probability: float
    error: float | None = None


class Posterior(Record):
    """Sums over all allowed DAGs. `optimal_class` is the probability of the result's own class.

    A sampled posterior has only the `arrows`.
    """

    arrows: list[ArrowProbability]
    optimal_class: float | None = None
    optimal_class_size: int | None = None
    log_evidence: float | None = None


class Sampling(Record):
    """How the posterior was sampled. Unless the chains `agreed`, there is no posterior and no draw.

    Attributes:
        steps: The steps of all the chains together, after their warm-up.
        error: The largest Monte Carlo standard error of an arrow's probability.
        disagreement: The most by which two chains differ on an arrow's probability.
        disputed: The tail and head of that arrow.
        parent_sets: For each variable, the parent sets that it has in the kept DAGs.
        draws: For each kept DAG, the place of each variable's parents in its `parent_sets`.
    """

    chains: int
    steps: int
    error: float
    disagreement: float
    disputed: list[str]
    agreed: bool
    parent_sets: dict[str, list[list[str]]]
    draws: list[list[int]]

    def dags(self) -> list[DAG]:
        """The kept DAGs. They count equally, and a probable one appears many times."""
        return drawn_dags(self.parent_sets, self.draws)


class Imputation(Record):
    """How structural EM filled in the table's blank cells.

    Attributes:
        blanks: The number of blank cells.
        rounds: How many times the cells were filled in and the search was run.
        settled: Whether the graph had stopped changing.
        exact: Whether the last search was proven optimal, for the table as it was then filled in.
    """

    blanks: int
    rounds: int
    settled: bool
    exact: bool


class ResultRecord(Record):
    """A result as it is saved in JSON. The reports and the pictures are made from this."""

    status: Status
    score: float
    bound: float | None
    gap: float | None
    proof: Proof
    parents: dict[str, list[str]]
    essential_graph: dict[str, list[list[str]]]
    standard_imset: list[Any]
    settings: Settings
    data: dict[str, Any]
    seconds: dict[str, float]
    history: list[Snapshot] | None = None
    knowledge_cost: float | None = None
    margins: list[Margin] | None = None
    top: list[RankedNetwork] | None = None
    ranking: RankingSummary | None = None
    covers: str | None = None
    posterior: Posterior | None = None
    sampling: Sampling | None = None
    imputation: Imputation | None = None
