import json
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import softmax

import imsetlp
from imsetlp import DAG, InputError
from imsetlp.analysis.sampling import blocks, record, sampler
from imsetlp.analysis.sampling.chain import Chain, Pace
from imsetlp.analysis.sampling.shortlisting import Shortlister
from imsetlp.cli.learn import learn as learn_command
from imsetlp.knowledge.statements import Knowledge
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from tests.analysis.test_posterior import KNOWLEDGE, PRIORS, constants, mixed_rows
from tests.enumeration import all_dags
from tests.networks.fitted.examples import gaussian_rows, random_discrete


def rows(n, count, seed=0):
    return random_discrete(np.random.default_rng(seed), n).sample(count, seed=seed)


def matrix(result):
    """[child, parent]"""
    names = list(result.parents)
    found = np.zeros((len(names),) * 2)
    for arrow in result.posterior.arrows:
        found[names.index(arrow.head), names.index(arrow.tail)] = arrow.probability
    return found


@cache
def arrows_of_all_dags(n):
    """[DAG, child, parent]"""
    return np.array([[[p in own for p in range(n)] for own in dag] for dag in all_dags(n)])


def enumerated(problem):
    n, known = len(problem.names), problem.constraints.limited_to(problem.max_parents)
    dags, score = arrows_of_all_dags(n), cache(problem.local_score)
    obeys = ~(dags & known.forbidden | ~dags & known.required).any(axis=(1, 2))
    obeys &= (dags.sum(axis=2) <= known.max_parents).all(axis=1)
    for a, b in known.adjacent:
        obeys &= dags[:, a, b] | dags[:, b, a]
    scores = [
        sum(score(child, tuple(own)) for child, own in enumerate(dag)) if allowed else -np.inf
        for dag, allowed in zip(all_dags(n), obeys, strict=True)
    ]
    return np.tensordot(softmax(scores), dags, 1)


@pytest.mark.parametrize("seed", range(7))
def test_the_sample_agrees_with_enumeration(seed):
    n, kind = 4 + seed % 2, [imsetlp.BDeu, imsetlp.K2, imsetlp.BGe, imsetlp.BDs][seed % 4]
    data = gaussian_rows(np.random.default_rng(seed), 25, n) if seed % 4 == 2 else rows(n, 30, seed)
    score, limit = kind(structure_prior=PRIORS[seed % 3]), [None, 2, None, 1][seed // 2 % 4]
    asked = {"score": score, "max_parents": limit, "knowledge": KNOWLEDGE[seed % 5]}
    result = imsetlp.learn(data, posterior="sample", seed=seed, threads=1, **asked)
    problem = pose(data, watch=Watch(), **asked)
    assert matrix(result) == pytest.approx(enumerated(problem), abs=0.02)
    assert result.sampling.error <= sampler.TARGET_ERROR
    assert not any(map(problem.breach, set(result.sampling.dags())))


@pytest.mark.parametrize("moves", ["blocks", "arrows", "both"])
def test_each_kind_of_move_keeps_the_posterior(moves):
    """Blocks alone have every family listed. Arrows alone have none that blocks could change."""
    problem, watch = pose(rows(4, 12), "bdeu", None, Watch()), Watch()
    chain, slack = Chain(problem, problem.witness, 1, watch), 1e6 if moves == "blocks" else 0.0
    families = problem.candidates(3, watch).families(problem.constraints, 0.0, slack)
    families = families.take(families.sizes() == 0) if moves == "arrows" else families
    shortlist = Shortlister(families, chain).after(np.zeros((1, 4, 1), np.uint8))
    found = chain.run(shortlist, Pace(60_000, int(moves != "blocks")), 1).frequency
    assert found == pytest.approx(enumerated(problem), abs=0.015)


def test_dominated_parent_sets_count():
    """Constants say nothing, so the posterior is the prior, which is far from the empty graph."""
    result = imsetlp.learn(constants(5), score="bdeu", posterior="sample")
    assert matrix(result) == pytest.approx(arrows_of_all_dags(5).mean(axis=0), abs=0.02)


@pytest.mark.parametrize("kind", ["table", "vector", "mixed"])
def test_the_sample_agrees_with_the_sum(kind):
    data = mixed_rows(40) if kind == "mixed" else rows(10 if kind == "table" else 6, 300)
    data = imsetlp.data_vector(data) if kind == "vector" else data
    exact, sampled = (imsetlp.learn(data, posterior=asked) for asked in (True, "sample"))
    assert exact.sampling is None
    assert matrix(sampled) == pytest.approx(matrix(exact), abs=0.02)


def test_many_variables_are_sampled_and_saved(tmp_path):
    result = imsetlp.learn(rows(19, 200), max_parents=1, posterior=True, effort=0.03)
    assert len(result.posterior.arrows) == 19 * 18
    assert max(arrow.error for arrow in result.posterior.arrows) == result.sampling.error
    assert "sampled by 4 chains" in repr(result)
    dags = result.sampling.dags()
    assert len(dags) == sampler.KEPT_DAGS
    for arrow in result.posterior.arrows:
        share = np.mean([arrow.tail in dag.parents[arrow.head] for dag in dags])
        assert share == pytest.approx(arrow.probability, abs=0.1)
    result.save(tmp_path / "result.json")
    result.save(tmp_path / "result.html")
    assert imsetlp.load(tmp_path / "result.json").sampling.dags() == dags
    assert "sampled by 4 chains" in (tmp_path / "result.html").read_text("utf-8")


def test_the_seed_decides_and_the_threads_do_not():
    one, two, other = (
        imsetlp.learn(rows(6, 50), posterior="sample", effort=0.005, seed=seed, threads=threads)
        for seed, threads in [(0, 1), (0, 2), (1, 1)]
    )
    assert (one.sampling, one.posterior) == (two.sampling, two.posterior)
    assert one.sampling != other.sampling


def test_chains_that_disagree_give_no_probabilities(tmp_path):
    data = constants(10)
    result = imsetlp.learn(data, score="bdeu", posterior="sample", effort=1e-5)
    assert result.sampling.disagreement > record.MOST_DISAGREEMENT
    assert (result.sampling.agreed, result.posterior, result.sampling.dags()) == (False, None, [])
    assert "they disagree" in repr(result)
    assert "stopped" not in repr(result)
    result.save(tmp_path / "result.html")
    assert "they disagree" in (tmp_path / "result.html").read_text("utf-8")
    with pytest.raises(InputError, match="averaging needs"):
        imsetlp.average(data, result)


def test_a_stop_gives_no_sample():
    problem, watch = pose(rows(4, 20), None, None, Watch()), Watch()
    families = problem.candidates(3, watch).families(problem.constraints, 0.0, 0.0)
    watch.halt("interrupted")
    assert sampler.sample(problem, problem.witness, families, 0, 1.0, watch) is None


def test_sums_of_logarithms_are_right_to_a_billionth():
    values = [-np.inf, *np.random.default_rng(0).normal(0, 9, 60)]
    found = [[blocks._log_sum(float(one), float(other)) for one in values] for other in values]
    assert found == pytest.approx(np.logaddexp.outer(values, values), abs=1e-9, rel=0)


def test_one_variable():
    result = imsetlp.learn({"rain": ["y", "n"] * 3}, posterior="sample")
    assert (result.posterior.arrows, set(result.sampling.dags())) == ([], {DAG({"rain": []})})


def test_averaging_over_the_sample(tmp_path):
    data = rows(3, 20)
    result = imsetlp.learn(data, score="bdeu", posterior="sample")
    result.save(tmp_path / "result.json")
    averaged, dags = imsetlp.average(data, tmp_path / "result.json"), result.sampling.dags()
    weights = dict(
        zip((network.dag for network in averaged.networks), averaged.weights, strict=True)
    )
    assert weights == pytest.approx({dag: dags.count(dag) / len(dags) for dag in set(dags)})
    with pytest.raises(InputError, match="is not the table"):
        imsetlp.average(rows(3, 20).sample(20, replace=True, random_state=0), result)


@pytest.mark.parametrize("do", [{}, {"v1": 1}])
def test_queries_are_averaged_over_the_sample(do):
    data = rows(3, 20)
    averaged = imsetlp.average(data, imsetlp.learn(data, score="bdeu", posterior="sample"))
    states = averaged.states
    do, seen = {name: states[name][k] for name, k in do.items()}, states["v2"][0]
    joints = [own.query(["v0", "v2"], do=do, level=None).probabilities for own in averaged.networks]
    mixed = averaged.weights @ [[own[state, seen] for state in states["v0"]] for own in joints]
    found = averaged.query("v0", {"v2": seen}, do).probabilities
    assert list(found.values()) == pytest.approx(mixed / mixed.sum())


def test_effects_are_averaged_over_the_sample():
    data = gaussian_rows(np.random.default_rng(0), 20, 3)
    averaged = imsetlp.average(data, imsetlp.learn(data, score="bge", posterior="sample"))
    each = [own.effect("v0", "v2", level=None).to_frame().iloc[0, 0] for own in averaged.networks]
    effect = averaged.effect("v0", "v2")
    assert np.ptp(each) > 0.01
    assert effect.to_frame().iloc[0, 0] == pytest.approx(averaged.weights @ each)
    assert "parents" not in repr(effect) + json.dumps(effect.to_dict())


def test_an_average_of_classes_refuses_an_open_effect():
    days = {"rain": ["n"] * 6 + ["y"] * 3, "wet": ["n"] * 5 + ["y"] * 4}
    with pytest.raises(InputError, match="leaves the parents of 'rain' open"):
        imsetlp.average(days, imsetlp.learn(days, top=2)).effect("rain", "wet")


@pytest.mark.parametrize("draw", [[99, 0, 0], [0, 0]])
def test_damaged_draws_are_refused(tmp_path, draw):
    saved = imsetlp.learn(rows(3, 20), posterior="sample").to_dict()
    saved["sampling"]["draws"][5] = draw
    (path := tmp_path / "result.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        imsetlp.load(path)


def test_the_option_that_forces_sampling(tmp_path):
    rows(3, 20).to_csv(path := tmp_path / "rows.csv", index=False)
    run = CliRunner().invoke(learn_command, [str(path), "--sample-posterior", "--json"])
    assert json.loads(run.stdout)["sampling"]["agreed"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"posterior": "mcmc"}, "True, False or 'sample'"),
        ({"posterior": "sample", "knowledge": Knowledge(forbid="v0~>v1")}, "ancestors"),
    ],
)
def test_refusals(asked, message):
    with pytest.raises(InputError, match=message):
        imsetlp.learn(constants(3), **asked)
