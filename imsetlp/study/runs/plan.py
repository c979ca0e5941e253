"""From a study file to its runs. Every mistake in the file comes to light here."""

import inspect
import itertools
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, cast, get_args

from imsetlp.errors import InputError, check_distinct, located
from imsetlp.graphs import DAG
from imsetlp.interop.tables import with_isolated
from imsetlp.knowledge.statements import Knowledge
from imsetlp.mip import FormulationName
from imsetlp.names import in_order
from imsetlp.problem import KnowledgeSource, Problem, TableProblem
from imsetlp.scores.catalogue import CRITERIA, criterion_named
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.structure import StructurePrior
from imsetlp.study.instance import Instance, table_digest
from imsetlp.study.methods import EXACT, HEURISTICS, OWN_METHODS, Method
from imsetlp.study.pools.packing import Files, digest, parameters_of
from imsetlp.study.programs import Program
from imsetlp.study.runs.sources import Source, source_of
from imsetlp.study.runs.study_file import (
    MOST_RUNS,
    DataTable,
    Keys,
    ProgramTable,
    StudyFile,
    check_keys,
    check_known,
    converted,
    listed,
    path_in,
    read_study_file,
)

# The parameters of criteria that may name a file.
_FILE_PARAMETERS = ("prior_network", "alpha", "cases", "prior_covariance", "prior_scale")


class Limits(NamedTuple):
    """For each run."""

    time_limit: float
    memory_limit_mb: float
    threads: int


@dataclass(frozen=True, eq=False)
class Recipe:
    """How to make one instance again, since a large study cannot hold all its tables at once."""

    source: Source
    size: int | None
    seed: int
    criterion: Criterion | None
    max_parents: Any
    knowledge: KnowledgeSource

    def draw(self) -> tuple[Instance, DAG | None]:
        """The instance, and the graph behind its data if that is known."""
        accepts = self.criterion.accepts if self.criterion else "any"
        data, truth = self.source.draw(self.size, self.seed, accepts)
        return Instance(data, self.criterion, self.max_parents, self.knowledge), truth


@dataclass(frozen=True)
class Plan:
    """Each method runs on each of the `problems`, which come with their columns of a row."""

    title: str
    problems: dict[Recipe, dict[str, Any]]
    methods: list[Method]
    limits: Limits
    files: Files

    def settings(self, problem: Recipe, method: Method) -> dict[str, Any]:
        """The part of a run's row that is known before it runs."""
        return {
            **self.problems[problem],
            "method": method.name,
            "formulation": method.formulation,
            "solver": method.solver,
            "exact": method.exact,
            "learner_digest": self._digest_of(method),
            **self.limits._asdict(),
        }

    def _digest_of(self, method: Method) -> str | None:
        """Of the user's own definition of a method, which must not change within a study."""
        if program := method.program:
            described = program.command, program.input, program.family, program.optimal
            return digest(json.dumps(described).encode())
        return digest(self.files[method.module]) if method.module else None


def read_plan(path: Path) -> Plan:
    folder, files = path.absolute().parent, Files()
    with located(path):
        study, tables = read_study_file(path)
        methods, grids = _methods(study, folder), []
        for number, table in enumerate(tables, 1):
            with located(f"[[data]] number {number}"):
                grids.append(_grid(table, folder))
        check_distinct("the data name", [g.source.name for g in grids], '; set another name = "…"')
        runs = len(methods) * sum(grid.size for grid in grids)
        if runs > MOST_RUNS:
            raise InputError(f"{runs:,} runs are over the limit of {MOST_RUNS:,}")
        problems = dict(pair for grid in grids for pair in grid.problems(methods, files))
    limits = Limits(study.time_limit, study.memory_limit_mb, study.threads)
    return Plan(study.title or path.stem, problems, methods, limits, files)


def _methods(study: StudyFile, folder: Path) -> list[Method]:
    """The `methods`, each of the `formulations` on each of the `solvers`, and the `programs`."""
    programmes = _programmes(study) if study.formulations or study.solvers else []
    default = [] if programmes else [EXACT] if study.programs else [EXACT, *HEURISTICS]
    with located("methods"):
        names: list[str] = default if study.methods is None else listed(study.methods)
        methods = [_method_named(name, folder) for name in names] + programmes
    for number, keys in enumerate(study.programs, 1):
        with located(f"[[programs]] number {number}"):
            methods.append(_program(converted(keys, ProgramTable), folder))
    if not methods:
        raise InputError("methods is empty")
    check_distinct("the method", [method.name for method in methods])
    return methods


def _method_named(name: str, folder: Path) -> Method:
    module, colon, _ = name.partition(":")
    if not colon:
        return Method(check_known("method", name, [*OWN_METHODS]))
    beside = folder / f"{module}.py"
    return Method(name, module=beside if module.isidentifier() and beside.is_file() else None)


def _program(table: ProgramTable, folder: Path) -> Method:
    if table.name in OWN_METHODS or {":", "/"} & set(table.name):
        raise InputError(f"{table.name!r} reads as one of imsetlp's methods; give it another name")
    executable = table.command[0].replace("{folder}", str(folder))
    # It runs in a folder of its own, where a relative path would lead nowhere.
    relative = executable != Path(executable).name and not Path(executable).is_absolute()
    if not shutil.which(executable) or relative:
        raise InputError(
            f"the program {executable!r} is not found; name one on the PATH, give its whole path, "
            "or begin with {folder}, which is the study's"
        )
    program = Program(table.command, table.input, table.family, table.optimal, str(folder))
    return Method(table.name, program=program)


def _programmes(study: StudyFile) -> list[Method]:
    from imsetlp.mip.catalogue import installed_solver

    known = get_args(FormulationName)
    names = [check_known("formulation", n, known) for n in listed(study.formulations or "family")]
    solvers = [installed_solver(name) for name in listed(study.solvers or "highs")]
    return [Method(f"{name}/{solver}", name, solver) for name in names for solver in solvers]


@dataclass(frozen=True)
class _Grid:
    """The problems of one [[data]] table: its criteria by their labels, sizes and seeds, crossed.

    Where the criterion is None, the data choose one, which lends its name as the label.
    """

    source: Source
    criteria: list[tuple[str | None, Criterion | None]]
    seeds: list[int]
    max_parents: Any
    knowledge: KnowledgeSource

    @property
    def size(self) -> int:
        return len(self.criteria) * len(self.source.sizes) * len(self.seeds)

    def problems(self, methods: list[Method], files: Files) -> Iterator[tuple[Recipe, Keys]]:
        learners = [method.name for method in methods if method.foreign]
        crossed = itertools.product(self.criteria, self.source.sizes, self.seeds)
        with located(f"data {self.source.name!r}"):
            if learners and self.source.holds_scores:
                raise InputError(f"it holds scores, and {learners[0]} needs a table")
            if self.knowledge and any(method.program for method in methods):
                raise InputError("an outside program takes no knowledge")
            for (label, criterion), size, seed in crossed:
                recipe = Recipe(
                    self.source, size, seed, criterion, self.max_parents, self.knowledge
                )
                yield _checked(recipe, label, files)


def _checked(recipe: Recipe, label: str | None, files: Files) -> tuple[Recipe, Keys]:
    """The recipe with its knowledge read, and the columns that describe its problem in a row."""
    instance, truth = recipe.draw()
    problem, data = instance.problem(), instance.data
    truth = truth and with_isolated(truth, problem.names)
    if truth and (strays := in_order(set(truth.names) ^ set(problem.names))):
        raise InputError(f"{strays[0]!r} is in only one of the data and the truth")
    return replace(recipe, knowledge=problem.knowledge), {
        "data": recipe.source.name,
        "rows": problem.data_record().get("rows"),
        "seed": recipe.seed,
        "criterion": label or (problem.criterion_record() or {"name": "given"})["name"],
        "variables": len(problem.names),
        "max_parents": problem.limit_in_force,
        "knowledge": problem.knowledge.to_dict(),
        "criterion_settings": _criterion_settings(recipe.criterion, problem, files),
        "data_digest": digest(files[data]) if isinstance(data, Path) else table_digest(data),
        "truth_digest": truth and digest(json.dumps(truth.arrows).encode()),
    }


def _grid(table: DataTable, folder: Path) -> _Grid:
    criteria: list[tuple[str | None, Criterion | None]]
    with located("criteria"):
        criteria = [_criterion(given, folder) for given in listed(cast(Any, table.criteria))]
    check_distinct("the criterion", [label for label, _ in criteria], '; set another label = "…"')
    seeds = table.seeds if isinstance(table.seeds, list) else list(range(1, table.seeds + 1))
    check_distinct("the seed", seeds)
    knowledge = _knowledge(table.knowledge, folder)
    source = source_of(table, folder)
    return _Grid(source, criteria or [(None, None)], seeds, table.max_parents, knowledge)


def _knowledge(given: str | Keys | None, folder: Path) -> KnowledgeSource:
    if isinstance(given, str):
        return path_in(folder, given)
    with located("knowledge"):
        return Knowledge(**check_keys(given or {}, inspect.signature(Knowledge).parameters))


def _criterion(given: Any, folder: Path) -> tuple[str, Criterion]:
    """A criterion and its label, from its name or from a table of its parameters."""
    keys = given if isinstance(given, dict) else {"name": given}
    name = check_known("criterion", str(keys.get("name")).lower(), CRITERIA)
    parameters = [field.name for field in fields(CRITERIA[name]) if not field.kw_only]
    check_keys(keys, ("name", "label", "edge_cost", *parameters))
    options = {key: value for key, value in keys.items() if key not in ("name", "label")}
    described = ", ".join(f"{key} {value}" for key, value in options.items())
    label = str(keys.get("label") or (f"{name} ({described})" if described else name))
    for key in _FILE_PARAMETERS:
        if isinstance(options.get(key), str):
            options[key] = path_in(folder, options[key])
    if "edge_cost" in options:
        options["structure_prior"] = StructurePrior(options.pop("edge_cost"))
    return label, criterion_named(name, **options)


def _criterion_settings(
    criterion: Criterion | None, problem: Problem, files: Files
) -> dict[str, Any]:
    """A file is known by its contents, so that a study's folder may move."""
    if criterion is None:  # A default is spelt out, since a later version may have another.
        return dict(problem.criterion_record() or {}) if isinstance(problem, TableProblem) else {}
    paths = {key: path for key, path in parameters_of(criterion).items() if isinstance(path, Path)}
    return criterion.settings() | {key: digest(files[path]) for key, path in paths.items()}
