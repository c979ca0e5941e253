"""Making certificates, with or without much branching, and altering them."""

import functools
import json

from imsetlp.certificates.certifier import Certifier
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import LocalScores
from imsetlp.scores.jkl import format_jkl
from imsetlp.solvers.listing import listed_families
from tests.problems import families_from
from tests.solvers.test_search import branch_early


def certifier_for(data, score=None, max_parents=None, knowledge=None, watch=None, **reading):
    problem = pose(data, score, max_parents, Watch(), knowledge, **reading)
    certifier = Certifier(problem, watch or Watch())
    scores = listed_families(problem, Watch())
    return certifier, functools.partial(certifier.run, scores)


def certify(path, data, gap=0.0, **settings):
    """Write a certificate, and return its JSON."""
    certifier, run = certifier_for(data, **settings)
    run(gap, None)
    assert certifier.save(path, certifier.found()[0])
    return json.loads(path.read_text())


def leave_it_to_the_tree(monkeypatch):
    branch_early(monkeypatch)
    monkeypatch.setattr("imsetlp.solvers.solve._head_start", lambda *_: None)


def score_file(folder, n, scores):
    listed = LocalScores(tuple(f"X{v}" for v in range(n)), families_from(n, scores))
    (folder / "scores.jkl").write_text(format_jkl(listed))
    return folder / "scores.jkl"


def nodes(record):
    return [node for part in record["proof"]["components"] for node in part["tree"]]


def steps(record):
    return [step for node in nodes(record) for step in node["steps"]]


def largest(record):
    return max(record["proof"]["components"], key=lambda part: len(part["tree"]))
