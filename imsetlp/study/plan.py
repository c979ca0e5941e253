"""From a study file to its runs. Every mistake in the file comes to light here."""

import inspect
import itertools
import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from imsetlp.data import DiscreteColumn, Table
from imsetlp.data.files import contents, decoded
from imsetlp.errors import InputError, check_number, check_version, check_whole, located
from imsetlp.knowledge.statements import Knowledge
from imsetlp.names import in_order
from imsetlp.problem import KnowledgeSource, pose
from imsetlp.scores.catalogue import CRITERIA, criterion_named
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.structure import StructurePrior
from imsetlp.study.keys import (
    check_distinct,
    check_known,
    list_of,
    path_of,
    table_of,
    text_of,
)
from imsetlp.study.methods import Method, methods_of
from imsetlp.study.packing import Files, digest, parameters_of
from imsetlp.study.sources import SOURCE_KEYS, Sample, Source, source_of

FILE_VERSION = 1

_MOST_RUNS = 1_000_000
# A [[data]] table may overrule these.
_SHARED_KEYS = ("criteria", "max_parents", "knowledge", "seeds")
_STUDY_KEYS = (
    *("format_version", "title", "data", "methods", "formulations", "solvers"),
    *("time_limit", "memory_limit_mb", "threads", *_SHARED_KEYS),
)
_FILE_PARAMETERS = ("prior_network", "alpha", "cases", "prior_covariance", "prior_scale")


class Limits(NamedTuple):
    """For each run."""

    time_limit: float
    memory_limit_mb: float
    threads: int


class _Scoring(NamedTuple):
    """With no criterion, the data choose one, and lend the label."""

    label: str | None
    criterion: Criterion | None


@dataclass(frozen=True, eq=False)
class Problem:
    """One question, which every method is asked. `columns` describe it in a row."""

    source: Source
    size: int | None
    seed: int
    criterion: Criterion | None
    max_parents: int | None
    knowledge: Knowledge
    columns: dict[str, Any]

    def sample(self) -> Sample:
        return _sample(self.source, self.size, self.seed, self.criterion)


@dataclass(frozen=True)
class Plan:
    title: str
    problems: list[Problem]
    methods: list[Method]
    limits: Limits
    files: Files

    def settings(self, problem: Problem, method: Method) -> dict[str, Any]:
        """The part of a run's row that is known before it runs."""
        return {
            **problem.columns,
            "method": method.name,
            "formulation": method.formulation,
            "solver": method.solver,
            "exact": method.exact,
            "learner_digest": method.module and digest(self.files[method.module]),
            **self.limits._asdict(),
        }


def read_plan(path: Path) -> Plan:
    with located(path):
        keys, folder, files = table_of(_toml(path), _STUDY_KEYS), path.absolute().parent, Files()
        check_version(keys.get("format_version", FILE_VERSION), FILE_VERSION)
        title = text_of("title", keys.get("title", path.stem))
        limits = Limits(
            check_number("time_limit", keys.get("time_limit", 600), above=0),
            check_number("memory_limit_mb", keys.get("memory_limit_mb", 4000), above=0),
            check_whole("threads", keys.get("threads", 1), least=1),
        )
        methods, blocks = methods_of(keys, folder), _blocks(keys, folder)
        count = sum(len(b.source.sizes) * len(b.seeds) * len(b.scorings) for b in blocks)
        if count * len(methods) > _MOST_RUNS:
            raise InputError(f"{count * len(methods):,} runs are over the limit of {_MOST_RUNS:,}")
        problems = [problem for block in blocks for problem in block.problems(methods, files)]
    return Plan(title, problems, methods, limits, files)


@dataclass(frozen=True)
class _Block:
    """A [[data]] table."""

    source: Source
    seeds: list[int]
    scorings: list[_Scoring]
    max_parents: Any
    knowledge: KnowledgeSource

    def problems(self, methods: list[Method], files: Files) -> Iterator[Problem]:
        with located(f"data {self.source.name!r}"):
            for scoring, size, seed in itertools.product(
                self.scorings, self.source.sizes, self.seeds
            ):
                sample = _sample(self.source, size, seed, scoring.criterion)
                for method in (m for m in methods if m.foreign and isinstance(sample.data, Path)):
                    raise InputError(f"it holds scores, and {method.name} needs a table")
                yield self._problem(sample, scoring, size, seed, files)

    def _problem(
        self, sample: Sample, scoring: _Scoring, size: int | None, seed: int, files: Files
    ) -> Problem:
        # "auto" is settled here, as for the exact solver, so that all methods have one question.
        on_demand = self.max_parents != "auto"
        question = pose(
            sample.data, scoring.criterion, self.max_parents, 1, self.knowledge, on_demand
        )
        for name in in_order(set(sample.truth.names) ^ set(question.names) if sample.truth else ()):
            raise InputError(f"{name!r} is in only one of the data and the truth")
        record = question.criterion_record()
        columns = {
            "data": self.source.name,
            "rows": question.data_record().get("rows"),
            "seed": seed,
            "criterion": scoring.label or (record or {"name": "given"})["name"],
            "variables": len(question.names),
            "max_parents": question.limit_in_force,
            "knowledge": question.knowledge.to_dict(),
            "criterion_settings": _criterion_settings(scoring.criterion, files),
            "data_digest": _data_digest(sample.data, files),
            "truth_digest": sample.truth and digest(json.dumps(sample.truth.arrows).encode()),
        }
        limit, knowledge = question.limit_in_force, question.knowledge
        return Problem(self.source, size, seed, scoring.criterion, limit, knowledge, columns)


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decoded(contents(path), None))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"it is not TOML: {error}") from None


def _blocks(keys: dict[str, Any], folder: Path) -> list[_Block]:
    if not isinstance(tables := keys.get("data"), list) or not tables:
        raise InputError("it needs at least one table headed [[data]]")
    shared, blocks = {key: keys[key] for key in _SHARED_KEYS if key in keys}, []
    for number, table in enumerate(tables, 1):
        with located(f"[[data]] number {number}"):
            blocks.append(_block(shared | _data_keys(table), folder))
    check_distinct("the data name", [b.source.name for b in blocks], '; set another name = "…"')
    return blocks


def _data_keys(table: object) -> dict[str, Any]:
    own = (*SOURCE_KEYS, *_SHARED_KEYS)
    for key in (key for key in _STUDY_KEYS if isinstance(table, dict) and key in table):
        if key not in own:
            raise InputError(f"{key} is for the whole study, so it goes above the first [[data]]")
    return table_of(table, own)


def _block(keys: dict[str, Any], folder: Path) -> _Block:
    scorings = [_Scoring(None, None)]
    if "criteria" in keys and keys["criteria"] != []:
        scorings = list_of("criteria", keys["criteria"], lambda given: _scoring(given, folder))
    check_distinct("the criterion", [s.label for s in scorings], '; set another label = "…"')
    seeds, knowledge = _seeds(keys.get("seeds", 1)), _knowledge(keys.get("knowledge", {}), folder)
    limit = keys.get("max_parents", "auto")
    return _Block(source_of(keys, folder), seeds, scorings, limit, knowledge)


def _seeds(given: object) -> list[int]:
    """A list of seeds, or how many to count from 1."""
    if not isinstance(given, list):
        if (count := check_whole("seeds", given, least=1)) > _MOST_RUNS:
            raise InputError(f"{count:,} seeds are over the limit of {_MOST_RUNS:,} runs")
        return list(range(1, count + 1))
    seeds = list_of("seeds", given, lambda seed: check_whole("a seed", seed, least=0))
    check_distinct("the seed", seeds)
    return seeds


def _knowledge(given: object, folder: Path) -> KnowledgeSource:
    if isinstance(given, str):
        return path_of("knowledge", given, folder)
    with located("knowledge"):
        return Knowledge(**table_of(given, inspect.signature(Knowledge).parameters))


def _scoring(given: object, folder: Path) -> _Scoring:
    keys = given if isinstance(given, dict) else {"name": given}
    name = text_of("a criterion's name", keys.get("name")).lower()
    keys = table_of(keys, ("name", "label", "edge_cost", *_parameter_names(name)))
    options = {key: value for key, value in keys.items() if key not in ("name", "label")}
    listed = ", ".join(f"{key} {value}" for key, value in options.items())
    label = text_of("label", keys.get("label", f"{name} ({listed})" if listed else name))
    for key in (key for key in _FILE_PARAMETERS if isinstance(options.get(key), str)):
        options[key] = path_of(key, options[key], folder)
    if "edge_cost" in options:
        options["structure_prior"] = StructurePrior(options.pop("edge_cost"))
    return _Scoring(label, criterion_named(name, **options))


def _parameter_names(name: str) -> list[str]:
    kind = CRITERIA[check_known("criterion", name, CRITERIA)]
    return [field.name for field in fields(kind) if field.name != "structure_prior"]


def _sample(source: Source, size: int | None, seed: int, criterion: Criterion | None) -> Sample:
    return source.draw(size, seed, criterion.accepts if criterion else "any")


def _criterion_settings(criterion: Criterion | None, files: Files) -> dict[str, Any]:
    """A file is known by its contents, so that a study's folder may move."""
    if criterion is None:
        return {}
    paths = {key: path for key, path in parameters_of(criterion).items() if isinstance(path, Path)}
    return criterion.settings() | {key: digest(files[path]) for key, path in paths.items()}


def _data_digest(data: Table | Path, files: Files) -> str:
    if isinstance(data, Path):
        return digest(files[data])
    parts = [] if data.weights is None else [data.weights.tobytes()]
    for column in data.columns:
        if isinstance(column, DiscreteColumn):
            labels, cells = [column.name, *column.states], column.codes.astype("<i4").tobytes()
        else:
            labels, cells = [column.name], column.values.tobytes()
        parts += [json.dumps(labels).encode(), cells]
    return digest(*parts)
