"""What `learn` returns."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

import msgspec

from imsetlp import interop
from imsetlp.data import Table
from imsetlp.data.experiments import targets_in
from imsetlp.data.writing import check_not_input
from imsetlp.errors import InputError
from imsetlp.formats import RESULT, json_text, load_json
from imsetlp.graphs import DAG, EssentialGraph, essential_graph
from imsetlp.graphs.dag import parent_lists
from imsetlp.graphs.essential import separated_arrows
from imsetlp.imsets import Imset, standard_imset
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.orienting import oriented
from imsetlp.knowledge.statements import Knowledge
from imsetlp.report.claims import LISTED_SETS, proof_of
from imsetlp.report.text import summary
from imsetlp.result_parts import (
    Imputation,
    Margin,
    Posterior,
    Proof,
    RankedNetwork,
    RankingSummary,
    ResultRecord,
    Sampling,
    Settings,
    Snapshot,
    Status,
)
from imsetlp.solvers.incumbent import tolerance

if TYPE_CHECKING:
    from imsetlp.networks.fitted import FittedNetwork
    from imsetlp.report.view import Labels, Names
    from imsetlp.scores.criterion import Criterion

_OPTIONAL = (
    "knowledge_cost",
    "margins",
    "top",
    "ranking",
    "covers",
    "posterior",
    "sampling",
    "imputation",
    "history",
)


@dataclass(frozen=True, repr=False)
class Result:
    """A network, its score, and how much is proved about it.

    `bound` is at least the score of every network that `settings` allow, or None if no such bound
    is known. `status` is "optimal" when `gap` is at most 1e-6 + 1e-12·|score|, and `proof` says in
    words what was proved. Where the runners-up and the margins do not cover all allowed networks,
    `covers` names those that they do.
    """

    status: Status
    dag: DAG
    score: float
    bound: float | None
    proof: Proof
    settings: Settings
    data: dict[str, Any]
    seconds: dict[str, float]
    history: list[Snapshot] | None = None
    # These are None unless they were asked for.
    knowledge_cost: float | None = None
    margins: list[Margin] | None = None
    top: list[RankedNetwork] | None = None
    ranking: RankingSummary | None = None
    covers: str | None = None
    posterior: Posterior | None = None
    sampling: Sampling | None = None  # Only if the posterior was sampled.
    # Only if the table had blank cells that structural EM filled in.
    imputation: Imputation | None = None
    # In memory only, so that the network can be fitted.
    table: Table | None = field(default=None, compare=False)

    @property
    def gap(self) -> float | None:
        return None if self.bound is None else self.bound - self.score

    @property
    def parents(self) -> dict[str, list[str]]:
        """Each variable's parents, in one DAG of the equivalence class."""
        return parent_lists(self.dag)

    @cached_property
    def essential_graph(self) -> EssentialGraph:
        """The arrows that all Markov equivalent DAGs share, and the edges on which they differ.

        Only those that obey the knowledge count, and on mixed data only those with no arrow from
        continuous to discrete. Unless the criterion is score equivalent, the others need not score
        as well as `dag`. After experiments, it is the interventional essential graph.
        """
        given = []
        if self.settings.forbids_arrows:
            kinds = {name: column["kind"] for name, column in self.data["columns"].items()}
            given = [(a, b) for a, b in self.dag.arrows if kinds[a] != kinds[b]]
        observed = essential_graph(self.dag, given)
        separated = separated_arrows(self.dag, targets_in(self.data))
        graph = essential_graph(self.dag, given := given + separated) if separated else observed
        gained = set(graph.arrows) - set(observed.arrows) if "interventions" in self.data else ()
        if self.knowledge:
            graph = oriented(self.dag, Constraints.of(self.knowledge, self.dag.names), given)
        return replace(graph, by_experiments=tuple(a for a in graph.arrows if a in gained))

    @cached_property
    def knowledge(self) -> Knowledge:
        return Knowledge(**self.settings.knowledge or {})

    @property
    def criterion(self) -> "Criterion | None":
        """The criterion with its prior frozen, or None if the scores came from a file.

        It is None too in a loaded result whose prior was a table, a network or a function.
        """
        from imsetlp.scores.catalogue import criterion_from_settings
        from imsetlp.scores.criterion import CriterionRecord

        if isinstance(record := self.settings.score, CriterionRecord):
            return record.criterion
        try:
            return criterion_from_settings(record)
        except InputError:
            return None  # `fit` says what is lacking, and nothing else needs it.

    def fit(self, data: object = None, **options: Any) -> "FittedNetwork":
        """The posterior of the network's parameters: see `imsetlp.fit`.

        With no `data`, it is fitted to the table that it was learnt from.
        """
        from imsetlp.networks.fitted import fit

        if data is not None:
            return fit(data, self, **options)
        if self.table is None:
            raise InputError("the result does not hold its table; give it as data=")
        return fit(self.table, self, **options)

    @cached_property
    def standard_imset(self) -> Imset:
        return standard_imset(self.dag)

    def to_networkx(self) -> Any:
        """The graph, as a `networkx.DiGraph`."""
        return interop.to_networkx(self.dag)

    def to_pgmpy(self) -> Any:
        """pgmpy's graph. That of `fit()` has the parameters too."""
        return interop.to_pgmpy(self.dag)

    def to_pyagrum(self) -> Any:
        """pyAgrum's graph. That of `fit()` has the parameters too."""
        return interop.to_pyagrum(self.dag)

    def model_string(self) -> str:
        """The graph, for bnlearn's `model2network`."""
        return interop.model_string(self.dag)

    def to_dict(self) -> dict[str, Any]:
        """The result in the plain types of JSON."""
        return dict(json.loads(self.to_json()))

    def to_json(self) -> str:
        return json_text(self.record())

    def record(self) -> ResultRecord:
        """The typed form of `to_dict`, from which every report is written."""
        parts = ["arrows", "edges", *(["by_knowledge"] if self.knowledge else [])]
        parts += ["by_experiments"] if "interventions" in self.data else []
        return ResultRecord(
            **RESULT.header(),
            status=self.status,
            proof=self.proof,
            score=self.score,
            bound=self.bound,
            gap=self.gap,
            parents=self.parents,
            essential_graph={
                part: [list(pair) for pair in getattr(self.essential_graph, part)] for part in parts
            },
            standard_imset=self.standard_imset.to_list(),
            settings=self.settings,
            data=self.data,
            seconds=self.seconds,
            **{key: value for key in _OPTIONAL if (value := getattr(self, key)) is not None},
        )

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        data: object = None,
        rename: bool = False,
        around: "Names" = (),
        steps: int = 1,
        blanket: "Names" = (),
        labels: "Labels | None" = None,
        page: str | None = None,
        **options: Any,
    ) -> None:
        """Write a file, whole or not at all, in the format that its extension names.

        Args:
            path: Ends in .json, which `load` reads; in .csv, .dot, .gv or .graphml for the graph;
                in .bif, .net, .xdsl or .xmlbif for a network file; in .svg, .png or .pdf for a
                picture; or in .html for the report. It must not be the result's input.
            data: The table for the parameters in a network file or the report.
            rename: In a network file, keep only the respelt names; see `write_network`.
            around: Draw only these variables, and those within `steps` edges of them.
            blanket: Draw only these variables and their Markov blankets.
            labels: What to draw in place of names: a mapping, or a CSV file of two columns.
            page: Shrink the picture to fit "a4", "letter", "a4-landscape" or, in millimetres,
                a size such as "170x220".
            **options: As for `fit`.
        """
        from imsetlp.report.outputs import WITH_PARAMETERS, Fit, save_result
        from imsetlp.report.view import View

        fit: Fit | None = None if self.table is None else self.fit
        if data is not None or options:
            if Path(path).suffix.lower() not in WITH_PARAMETERS:
                raise InputError(
                    f"{path}: only the report and network files take --data (data=) and its options"
                )
            check_not_input(Path(path), data)
            fit = cache(partial(self.fit, data, **options))
            fit()  # Data that do not fit are an error, where the page would only remark on them.
        check_not_input(Path(path), labels)
        save_result(path, self.record(), View(around, steps, blanket, labels, page), fit, rename)

    @staticmethod
    def from_dict(record: Mapping[str, Any]) -> "Result":
        """The result that `to_dict` described."""
        if RESULT.check(record) == 1:
            record = _from_version_1(record)
        saved = ResultRecord.from_dict(record)
        msgspec.convert(saved.data, _SavedData)
        plain = ("status", "score", "bound", "proof", "settings", "data", "seconds", *_OPTIONAL)
        result = Result(dag=DAG(saved.parents), **{key: getattr(saved, key) for key in plain})
        _check_agreement(result, record)
        return result

    def __repr__(self) -> str:
        return summary(self.record())

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no row of the data, as a saved file does not."""
        return vars(self) | {"table": None}

    def _repr_mimebundle_(self, **_filters: object) -> dict[str, str]:
        from imsetlp.report.outputs import mime_bundle

        return mime_bundle(self.record())


def load(path: str | os.PathLike[str]) -> Result:
    """Open a result that was saved as JSON.

    >>> import imsetlp
    >>> imsetlp.learn({"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}).save("result.json")
    >>> load("result.json").essential_graph.edges
    (('rain', 'wet'),)
    """
    return load_json(path, Result.from_dict, "a result in JSON")


class _SavedColumn(TypedDict):
    kind: str
    states: NotRequired[list[str]]


class _SavedInterventions(TypedDict):
    column: str
    targets: list[list[str]]
    rows: list[int]


class _SavedLags(TypedDict):
    order: int
    time: str | None
    series: str | None
    present: list[str]
    differenced: NotRequired[list[str]]


class _SavedData(TypedDict):
    """The keys of `data` on which the reports rely."""

    source: str
    columns: NotRequired[dict[str, _SavedColumn]]
    columns_left_out: NotRequired[list[str]]
    weights: NotRequired[bool | str]
    notes: NotRequired[list[str]]
    lags: NotRequired[_SavedLags]
    interventions: NotRequired[_SavedInterventions]


def _from_version_1(record: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 had no `proof`. Its status spoke of the limit in its settings, whoever chose it."""
    settings, listed = Settings.from_dict(record["settings"]), "parent_sets" in record["data"]
    covers = LISTED_SETS if listed and record.keys() & {"margins", "top"} else None
    return {
        **record,
        "proof": proof_of(record["status"], settings, listed=listed),
        "covers": covers,
    }


def _check_agreement(result: Result, record: Mapping[str, Any]) -> None:
    """What a record says twice must agree, above all a claim to be optimal."""
    again = result.to_dict()
    closed = result.gap is not None and result.gap <= tolerance(result.score)
    sound = {key: again[key] == record[key] for key in ("gap", "standard_imset")}
    sound["status"] = closed or result.status != "optimal"
    sound["proof"] = result.proof.statement.startswith("optimal") == (result.status == "optimal")
    sound["ranking"] = (result.top is None) == (result.ranking is None)
    if sampling := result.sampling:
        sound["sampling"] = sampling.agreed == bool(sampling.dags()) == bool(result.posterior)
    if unsound := [key for key, agrees in sound.items() if not agrees]:
        raise InputError(f"the result is damaged: {unsound[0]!r} does not agree with the rest")
    repr(result)  # Whatever cannot be printed is damaged too.
