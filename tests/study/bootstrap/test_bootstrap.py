import json
import random
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import cli
from imsetlp.data import read_table
from imsetlp.errors import InputError
from imsetlp.graphs import EssentialGraph, essential_graph, markov_equivalent
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.study.bootstrap.averaging import average, tallies
from imsetlp.study.resampling import Resampler
from tests.enumeration import random_parents
from tests.study.bench import RELEASED


def contents(table):
    return [column.codes.tolist() for column in table.columns], table.weights.tolist()


def resample_of(data, seed=0, replacement=False, **reading):
    return Resampler(read_table(data, **reading)).resample(np.random.default_rng(seed), replacement)


@pytest.mark.parametrize(("replacement", "cases"), [(False, 127), (True, 200)])
def test_counts_resample_as_their_rows_do_in_any_order(replacement, cases):
    frame = random_network(3).sample(200, seed=0)
    counted = frame.value_counts().reset_index()
    expected = contents(resample_of(frame, 0, replacement))
    assert sum(expected[1]) == cases
    assert contents(resample_of(frame[::-1], 0, replacement)) == expected
    assert contents(resample_of(counted, 0, replacement, weights="count")) == expected
    assert contents(resample_of(frame, 1, replacement)) != expected


@pytest.mark.parametrize(("replacement", "missed"), [(False, 18 / 50), (True, 0.98**50)])
def test_a_rare_state_is_kept_and_drawn_at_its_rate(replacement, missed):
    cases, random = Resampler(read_table({"a": ["x"] * 49 + ["y"]})), np.random.default_rng(0)
    tables = [cases.resample(random, replacement) for _ in range(2500)]
    assert {table.columns[0].states for table in tables} == {("x", "y")}
    assert np.mean([table.rows == 1 for table in tables]) == pytest.approx(missed, abs=0.03)


def test_billions_of_cases_can_be_drawn_from():
    table = resample_of({"a": ["x", "y"]}, weights=[1e10, 3e10], weighting="counts")
    assert sorted(table.weights) == pytest.approx([0.632e10, 1.896e10], rel=1e-3)


@pytest.mark.parametrize(("shape", "states", "limit"), [((1000, 12), 3, "auto"), ((200, 6), 8, 3)])
def test_noise_has_no_edges_unless_rows_are_repeated(shape, states, limit):
    codes = np.random.default_rng(0).integers(states, size=shape)
    frame = pd.DataFrame(codes).add_prefix("x").map("s{}".format)
    settings = {"resamples": 6, "max_parents": limit, "workers": 1}
    found = imsetlp.bootstrap(frame, **settings)
    assert found.optimal == 6 and found.edges.empty
    assert "without replacement" in repr(found)
    with pytest.raises(InputError, match="its replacement was false and is now true"):
        imsetlp.bootstrap(frame, replacement=True, resume=found, **settings)
    classical = imsetlp.bootstrap(frame, replacement=True, **settings)
    assert len(classical.dag.arrows) > 5 and "chance edges" in repr(classical)


def test_a_covariance_matrix_has_no_rows_to_resample():
    matrix = pd.DataFrame([[1, 0.5], [0.5, 1]], columns=["a", "b"], index=["a", "b"])
    with pytest.raises(InputError, match="rows themselves"):
        imsetlp.bootstrap(matrix, sample_size=50)


def test_rows_carry_fractional_weights():
    def totals(weights, replacement):
        reading = {"weights": weights, "weighting": "counts"}
        data = {"a": ["x", "y", "z"]}
        return [resample_of(data, seed, replacement, **reading).weights for seed in range(30)]

    assert {*map(tuple, totals([0.25, 0.75, 0], True))} == {(1.0,), (0.25, 0.75)}
    drawn = {tuple(np.sort(own).round(9)) for own in totals([0.5, 0.5, 2], False)}
    assert drawn == {(1.0, 1.0), (0.4, 1.6)}


def test_frequencies_are_those_of_the_optima_of_the_resamples(tmp_path):
    frame = random_network(5, kind="gaussian", seed=1).sample(25, seed=0)
    knowledge = imsetlp.Knowledge(roots=["X1"])
    found = imsetlp.bootstrap(frame, resamples=12, seed=4, max_parents=2, knowledge=knowledge)
    settings = {"score": imsetlp.learn(frame).criterion, "max_parents": 2, "knowledge": knowledge}
    counts = Counter()
    for number in range(12):
        table = resample_of(frame, [4, number])
        repeats = table.weights.astype(int)
        rows = pd.DataFrame({c.name: c.values.repeat(repeats) for c in table.columns})
        graph = imsetlp.learn(rows, method="dp", **settings).essential_graph
        counts.update(dict.fromkeys(graph.arrows, 1.0))
        counts.update({edge[::way]: 0.5 for edge in graph.edges for way in (1, -1)})
    assert found.optimal == 12 and found.edges["frequency"].nunique() > 2
    assert found.edges["frequency"].sum() == pytest.approx(counts.total() / 12)
    for tail, head, frequency, direction in found.edges.iloc[:, :4].itertuples(index=False):
        total = counts[tail, head] + counts[head, tail]
        assert (frequency, direction) == pytest.approx((total / 12, counts[tail, head] / total))
    assert found.parents["X1"] == []
    assert len(replace(found, threshold=0).dag.arrows) > len(found.dag.arrows)
    found.save(tmp_path / "b.svg")
    assert (tmp_path / "b.svg").read_text() == found._repr_svg_()
    stopped = replace(found, statuses=("time_limit", *found.statuses[1:]))
    assert "11 of 12 resamples were proved optimal" in repr(stopped)


def test_the_command(tmp_path, capsys):
    random_network(4).sample(100, seed=0).to_csv(data := tmp_path / "d.csv", index=False)
    arguments = ["bootstrap", data, "-n", 3, "--json", "--workers", 1, "-o", tmp_path / "b.json"]
    assert cli.run([*map(str, arguments), "--require", "X1->X2"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record == json.loads((tmp_path / "b.json").read_text())
    assert (record["format_version"], record["optimal"]) == (1, 3)
    assert ["X1", "X2"] in record["averaged"]["arrows"]
    assert imsetlp.evaluate(data, tmp_path / "b.json").parents == record["parents"]


@pytest.mark.parametrize("outputs", [["-o", "b.json", "-o", "b.svg"], ["-o", "b.svg"]])
def test_an_interrupted_command_resumes_to_the_same_answer(outputs, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    random_network(4).sample(60, seed=0).to_csv("d.csv", index=False)
    command, counts = ["bootstrap", "d.csv", "-n", "5", "--workers", "1", *outputs], []

    def progress(done, _total):
        counts.append(done)
        if counts == [1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr("imsetlp.cli.bootstrap.counting", lambda _: nullcontext(progress))
    assert cli.run(command) == 130
    printed, kept = capsys.readouterr(), "b.json" if "b.json" in outputs else "bootstrap-1.json"
    assert "after 2 of 5 resamples" in printed.out and f"--resume {kept}" in printed.err
    assert {path.name for path in tmp_path.iterdir()} == {"d.csv", kept}

    command += [] if kept == "b.json" else ["--resume", kept]
    assert cli.run([*command, "--seed", "1"]) == 2
    assert "its seed was 0 and is now 1" in capsys.readouterr().err
    assert cli.run([*command, "--json"]) == 0
    assert counts == [1, 2, 3, 4, 5]
    resumed = json.loads(capsys.readouterr().out)
    assert resumed == json.loads(imsetlp.bootstrap("d.csv", resamples=5, workers=1).to_json())
    assert (tmp_path / "b.svg").exists()


def test_a_saved_bootstrap_is_shown_and_resumes_only_on_its_own_table(tmp_path, capsys):
    frame = random_network(4).sample(60, seed=0)
    found = imsetlp.bootstrap(frame, resamples=2, knowledge=imsetlp.Knowledge(roots=["X2"]))
    found.save(saved := tmp_path / "b.json")
    assert cli.run(["show", str(saved), "-o", str(tmp_path / "b.svg")]) == 0
    assert capsys.readouterr().out == f"{found!r}\n"
    assert (tmp_path / "b.svg").read_text() == found._repr_svg_()
    again = imsetlp.bootstrap(frame, resamples=2, knowledge=found.result.knowledge, resume=saved)
    assert again.graphs == found.graphs
    with pytest.raises(InputError, match="another table"):
        imsetlp.bootstrap(frame[1:], resume=found)
    saved.write_text(json.dumps(found.to_dict() | {"edges": [{}]}))
    with pytest.raises(InputError, match="damaged"):
        imsetlp.read_bootstrap(saved)


def test_a_bootstrap_from_version_0_3_opens_whole():
    found = imsetlp.read_bootstrap(path := RELEASED / "bootstrap.json")
    assert found.to_dict() == json.loads(path.read_text())
    assert found.complete and found.optimal == 5 and len(found.edges) > 0
    assert "5 of 5 resamples" in repr(found) and "<svg" in found._repr_svg_()
    with pytest.raises(InputError, match="does not hold its resamples"):
        imsetlp.bootstrap(RELEASED / "table.csv", resume=path)


@pytest.mark.parametrize(
    "options", [{"resamples": 0}, {"threshold": 1}, {"seed": -1}, {"workers": 0}, {"score": len}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        imsetlp.bootstrap({"a": ["x", "y"]}, **options)


@pytest.mark.parametrize("seed", range(30))
def test_averages_keep_every_edge_that_closes_no_cycle(seed):
    rng = random.Random(seed)
    dags = [random_parents(rng, 7, 0.5) for _ in range(3)]
    graphs = [essential_graph(dag) for dag in dags]
    assert markov_equivalent(average(graphs[0].names, tallies(graphs[:1])).dag, dags[0])
    found = average(graphs[0].names, counted := tallies(graphs))
    assert set(found.arrows) <= set(found.dag.arrows)
    assert len(found.dag.arrows) + len(found.left_out) == len(counted)


def test_the_rarest_arrow_of_a_cycle_gives_way():
    ab, bc, ca = ("a", "b"), ("b", "c"), ("c", "a")
    pairs = [(ab, bc), (ab, ca), (bc, ca), (ca, bc)]
    graphs = [EssentialGraph(("a", "b", "c"), arrows, ()) for arrows in pairs]
    assert average("abc", tallies(graphs)).left_out == [ab]


def test_each_arrow_is_told_by_what_orients_it(tmp_path):
    random = np.random.default_rng(0)
    a, u, v = random.integers(0, 2, 400), *random.normal(size=(2, 400))
    frame = pd.DataFrame({"a": np.array(["no", "yes"])[a], "u": u, "v": v})
    frame = frame.assign(x=3 * a + random.normal(size=400), w=u + v + random.normal(size=400))
    frame = frame.assign(p=(p := random.normal(size=400)), q=p + random.normal(size=400))
    knowledge = imsetlp.Knowledge(roots=["q"])
    imsetlp.bootstrap(frame, resamples=9, knowledge=knowledge, score="bic").save(tmp_path / "b.csv")
    kinds = pd.read_csv(tmp_path / "b.csv", index_col=["from", "to"])["kind"]
    assert kinds[[("a", "x"), ("u", "w"), ("q", "p")]].tolist() == [
        *("criterion", "compelled", "knowledge")
    ]
