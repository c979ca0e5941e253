import copy
import itertools
import json
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import imsetlp
from imsetlp import cli
from imsetlp.certificates.cuts import is_polymatroid
from imsetlp.certificates.parent_sets import AllSets
from imsetlp.certificates.verify import verify
from imsetlp.knowledge.statements import Knowledge
from imsetlp.scores.subsets import subsets_of
from tests.certificates.proofs import (
    certify,
    largest,
    leave_it_to_the_tree,
    nodes,
    score_file,
    steps,
)
from tests.problems import random_table

TABLE = random_table(5, 8, 400)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A folder with the table, and a certificate whose proof branches."""
    folder = tmp_path_factory.mktemp("certificate")
    TABLE.to_csv(folder / "table.csv", index=False)
    with pytest.MonkeyPatch.context() as monkeypatch:
        leave_it_to_the_tree(monkeypatch)
        return folder, certify(folder / "proof.json", folder / "table.csv", max_parents=3)


@pytest.fixture
def record(original):
    return copy.deepcopy(original[1])


@pytest.fixture
def run(original, tmp_path, capsys):
    """The exit code of the command on a certificate, and all that it printed."""

    def command(record, data=original[0] / "table.csv"):
        path = tmp_path / "altered.json"
        path.write_text(record if isinstance(record, str) else json.dumps(record))
        return cli.run(["verify", str(data), str(path)]), "".join(capsys.readouterr())

    return command


def test_the_original_holds_and_says_what_it_answers(record, run):
    code, text = run(record)
    assert code == 0
    for words in ("is optimal", "400 rows", "ess 4.0", "at most 3", "floating-point", "1e-6"):
        assert words in text


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.assign(X3=[1 - min(1, t["X3"][0]), *t["X3"][1:]]),
        lambda t: t.assign(X3=["new", *t["X3"][1:]]),
        lambda t: t.assign(X3=[None, *t["X3"][1:]]),
        lambda t: t.assign(X3=t["X3"].to_numpy()[::-1]),
        lambda t: t.drop(columns="X3"),
        lambda t: t[1:],
    ],
)
def test_other_data(record, run, tmp_path, change):
    change(TABLE).to_csv(tmp_path / "other.csv", index=False)
    code, text = run(record, tmp_path / "other.csv")
    assert (code, "not the data" in text) == (1, True)


def claim(**changes):
    return lambda r: r["claim"].update(changes)


def parents(**changes):
    return lambda r: r["claim"]["parents"].update(changes)


def shift(key, amount):
    return lambda r: r["claim"].update({key: r["claim"][key] + amount})


def multipliers(change):
    def alter(record):
        for step in steps(record):
            step["multipliers"] = [change(y) for y in step["multipliers"]]

    return alter


def one_multiplier(value):
    return lambda r: max(steps(r), key=lambda s: len(s["cuts"]))["multipliers"].__setitem__(
        0, value
    )


def rank_table(*table):
    return lambda r: r["proof"]["rank_tables"].__setitem__(0, list(table))


def unused_class(record):
    record["proof"]["rank_tables"].append([0, 0, 1, 1])
    cut = record["proof"]["cuts"][0]
    cut.update(rank_table=len(record["proof"]["rank_tables"]) - 1, labels=[1] * len(cut["labels"]))


def unassumed_row(record):
    root = largest(record)["tree"][0]
    root["steps"].append({"cuts": [], "connected": [root["connected"]], "multipliers": [1.0]})


def no_branching(record):
    largest(record)["tree"] = [{"steps": largest(record)["tree"][0]["steps"]}]


def dropped_candidate(record):
    max(largest(record)["candidates"], key=len).pop(0)


def split_component(record):
    """Each half would lean on the whole's cuts."""
    part = largest(record)
    last = {key: [part[key].pop()] for key in ("variables", "candidates")}
    record["proof"]["components"].append(last | {"bound": 0.0, "tree": [{"steps": []}]})


def forbidden_arrow(record):
    child, own = next(item for item in record["claim"]["parents"].items() if item[1])
    record["question"]["knowledge"] = {"forbid": [[own[0], "->", child]]}


FORGERIES = {
    "digest differs": [lambda r: r["question"]["data"].update(sha256="0" * 64)],
    "cycle": [parents(X0=["X1"], X1=["X0"])],
    "not over the data's variables": [parents(other=[])],
    "too many parents": [
        claim(parents={name: [] for name in TABLE} | {"X0": ["X1", "X2", "X3", "X4"]})
    ],
    "breaks the knowledge": [forbidden_arrow],
    "the network scores": [claim(parents={name: [] for name in TABLE}), shift("score", 1e-5)],
    "the proof gives the bound": [
        shift("bound", -1e-6),
        lambda r: largest(r).update(bound=largest(r)["bound"] + 1),
    ],
    "the status is": [shift("bound", 1.0), claim(status="bounded"), claim(status="best")],
    "not a number": [
        claim(score=math.nan),
        claim(bound=math.nan),
        claim(bound=math.inf),
        lambda r: largest(r).update(bound=-math.inf),
        lambda r: r["proof"].update(adjacency_multiplier=math.nan),
        one_multiplier(math.nan),
        one_multiplier(math.inf),
    ],
    "negative": [one_multiplier(-1e-9), lambda r: r["proof"].update(adjacency_multiplier=-1)],
    "do not prove": [
        multipliers(lambda y: y / 2),
        multipliers(lambda y: y * 1e150),
        no_branching,
        lambda r: largest(r).update(bound=largest(r)["bound"] - 1e-5),
    ],
    "not a polymatroid": [
        rank_table(0, 0, 0, 1),
        rank_table(0, 2, 1, 1),
        rank_table(1, 2),
        rank_table(0, 0),
        rank_table(0, 1, 1),
        rank_table(0, 2**70),
        rank_table(),
    ],
    "class unused": [unused_class],
    "no branch gave": [unassumed_row],
    "lacks a leaf": [lambda r: largest(r)["tree"].pop(), lambda r: largest(r)["tree"].clear()],
    "belongs to no branch": [lambda r: largest(r)["tree"].append({"steps": []})],
    "branches on no set": [lambda r: largest(r)["tree"][0].update(connected=[0, 0])],
    "two questions": [
        lambda r: largest(r)["tree"][0].update(family={"variable": 0, "parents": []})
    ],
    "holds no candidate as good": [dropped_candidate],
    "each variable once": [
        lambda r: r["proof"]["components"].remove(largest(r)),
        lambda r: r["proof"]["components"].append(largest(r)),
    ],
    "component": [split_component],
    "does not hold": [
        lambda r: r["question"].update(max_parents=-1),
        lambda r: r["question"]["criterion"].update(ess=2.0),
    ],
}


@pytest.mark.parametrize(
    ("reason", "forge"), [(reason, forge) for reason, own in FORGERIES.items() for forge in own]
)
def test_a_forgery_fails_with_its_reason(record, run, reason, forge):
    forge(record)
    code, text = run(record)
    assert (code, reason in text) == (1, True), text


@pytest.mark.parametrize(
    "looser", [{"max_parents": 3}, {"knowledge": {}}], ids=["limit", "knowledge"]
)
def test_a_proof_for_a_narrower_question_does_not_serve(run, tmp_path, original, looser):
    narrower = {"max_parents": 1} if "max_parents" in looser else {"max_parents": 3}
    known = Knowledge(roots=["X0", "X1", "X2", "X3"]) if "knowledge" in looser else None
    record = certify(tmp_path / "narrow.json", TABLE, knowledge=known, **narrower)
    assert run(record)[0] == 0
    assert record["claim"]["score"] < original[1]["claim"]["score"] - 1
    record["question"].update(looser)
    assert run(record)[0] == 1


def test_rounding_cannot_hide_a_better_network(tmp_path):
    """The bound of X0 <- X1 holds to the last bit, and one below it fails."""
    scores = {(0, ()): -0.7, (0, (1,)): -0.1, (1, ()): -0.2, (1, (0,)): -0.1}
    record = certify(path := tmp_path / "proof.json", data := score_file(tmp_path, 2, scores))
    best = Fraction(-0.1) + Fraction(-0.2)
    above = float(best) if float(best) > best else math.nextafter(float(best), 0)
    for bound in (math.nextafter(above, 0), math.nextafter(above, -1)):
        record["claim"]["bound"] = largest(record)["bound"] = bound
        path.write_text(json.dumps(record))
        assert verify(data, path).holds == (bound > best)


def places(value):
    """Each container in some JSON, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_no_change_to_a_proof_makes_it_prove_too_much(record, run):
    rng, part = random.Random(0), largest(record)
    part["bound"] -= 1e-4
    record["claim"]["bound"] -= 1e-4
    assert record["claim"]["bound"] < imsetlp.learn(TABLE, max_parents=3, method="dp").score
    numbers = [(box, key) for box, key in places(record["proof"]) if type(box[key]) in (int, float)]
    for box, key in rng.sample(numbers, 100):
        was, box[key] = box[key], box[key] * rng.choice([0, 1, 2]) + rng.choice([-1, 1])
        assert run(record)[0] == 1
        box[key] = was


def test_damage_anywhere_gives_one_line_and_no_traceback(record, run):
    rng, codes = random.Random(0), set()
    junk = [None, True, "x", -1, 10**400, 0.5, [], [[]], [99], {}, {"x": 1}]
    damaged = [*places(record["question"]), *rng.sample(list(places(record)), 60)]
    for box, key in damaged:
        was, box[key] = box[key], rng.choice(junk)
        code, text = run(record)
        assert code == 0 or text.count("\n") == 1
        codes.add(code)
        box[key] = was
    assert codes >= {1, 2}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda r: "", "not a certificate"),
        (lambda r: json.dumps(r)[:-9], "not a certificate"),
        (lambda r: "[" * 10**5, "not a certificate"),
        (lambda r: r.update(format="imsetlp-result"), "not a certificate"),
        (lambda r: r.update(format_version=3), "upgrade"),
        (lambda r: r.__delitem__("proof"), "missing required field `proof`"),
        (lambda r: nodes(r)[0].update(trust=True), "unknown key"),
        (one_multiplier("1"), "Expected `float`, got `str`"),
        (rank_table(0, 1.0), "Expected `int`, got `float`"),
        (lambda r: r["question"].update(knowledge={"roots": ["Y"]}), "not a variable"),
        (lambda r: r["question"]["data"]["reading"].update(weights=[1] * 400), "damaged"),
        (lambda r: r["question"].update(criterion={"name": "lml", "cases": "a.csv"}), "whole"),
        (lambda r: r["question"].update(criterion={"name": "bge", "prior_scale": "a"}), "whole"),
    ],
)
def test_a_malformed_file(record, run, damage, words):
    text = damage(record)
    code, printed = run(record if text is None else text)
    assert (code, words in printed) == (2, True), printed


def test_missing_data_are_no_verdict(record, run, tmp_path):
    assert run(record, tmp_path / "absent.csv")[0] == 2


def test_polymatroids_by_their_definition():
    sets = range(8)
    for values in itertools.product(range(3), repeat=7):
        r = [0, *values]
        by_definition = r[7] > 0 and all(
            r[a] <= r[a | b] and r[a] + r[b] >= r[a | b] + r[a & b] for a in sets for b in sets
        )
        assert is_polymatroid(r) == by_definition


@pytest.mark.parametrize(("n", "limit"), [(1, 0), (5, 0), (6, 2), (7, 6)])
def test_the_best_candidate_within_each_set(n, limit):
    rng, subsets, child = np.random.default_rng(n), subsets_of(n - 1, limit), n // 2
    members = subsets.members(np.arange(subsets.total))
    members += members >= child
    chosen = members[rng.integers(subsets.total, size=8)]
    scores = rng.normal(size=8)
    expected = [
        max(
            (s for own, s in zip(chosen, scores, strict=True) if {*own} <= {*row, n}),
            default=-np.inf,
        )
        for row in members
    ]
    offered = AllSets(child, np.zeros(subsets.total), n, limit)
    assert offered.best_within(chosen, scores).tolist() == expected
