"""Conversions, against the real libraries."""

import networkx as nx
import numpy as np
import pandas as pd
import pyagrum
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader
from pyagrum import clg

from imsetlp import DAG, DiscreteNetwork, GaussianNetwork, InputError, fit, read_bif
from imsetlp.interop import from_pgmpy, from_pyagrum, to_pgmpy, to_pyagrum
from imsetlp.networks.fixed import write_bif
from tests.networks.fitted.examples import (
    MIXED,
    gaussian_rows,
    joint_table,
    mixed_rows,
    random_discrete,
    random_parents,
)

BOTH_WAYS = [(to_pgmpy, from_pgmpy), (to_pyagrum, from_pyagrum)]
ODD = ['say "a"', "<b>&", "$x$", "=1+1", "two\nlines", "變數", "a->b;c[2]{d|e}", "1"]


def fitted_discrete(seed):
    """With an isolated variable, a state that no row has, and states out of order."""
    truth = random_discrete(np.random.default_rng(seed), 5)
    rows = truth.sample(300, seed=seed)
    rows["alone"] = pd.Categorical(["10", "2", "2"] * 100, ["2", "10", "never"])
    return fit(rows, truth.parents | {"alone": []}), rows


def fitted_gaussian(seed):
    random = np.random.default_rng(seed)
    return fit(gaussian_rows(random, 100, 5), random_parents(random, 4) | {"v4": []})


@pytest.mark.parametrize("seed", range(3))
def test_their_inference_gives_our_probabilities(seed):
    network, rows = fitted_discrete(seed)
    model, net = network.to_pgmpy(), network.to_pyagrum()
    assert model.check_model()
    for target, states in network.states.items():
        seen = rows.iloc[:1][[name for name in ("v0", "v3") if name != target]]
        ours = network.predict(seen, target).iloc[0, 1:].to_numpy(float)
        evidence = seen.iloc[0].to_dict()
        factor = VariableElimination(model).query([target], evidence, show_progress=False)
        assert tuple(factor.state_names[target]) == net.variable(target).labels() == states
        assert factor.values == pytest.approx(ours)
        assert pyagrum.getPosterior(net, target=target, evs=evidence).toarray() == pytest.approx(
            ours
        )


@pytest.mark.parametrize("seed", range(3))
def test_their_gaussian_networks_have_our_moments(seed):
    network = fitted_gaussian(seed)
    ours, model = network.to_gaussian(), network.to_pgmpy()
    order = [ours.names.index(name) for name in nx.topological_sort(model)]
    mean, covariance = model.to_joint_gaussian()
    assert mean == pytest.approx(ours.mean[order], abs=1e-7)
    assert covariance == pytest.approx(ours.covariance[np.ix_(order, order)], abs=1e-7)
    inference = clg.CLGVariableElimination(network.to_pyagrum())
    inference.updateEvidence({"v0": 1.5})
    expected = network.predict({"v0": [1.5]}, "v1")
    posterior = inference.posterior("v1")
    slope = ours.covariance[0, 1] / ours.covariance[0, 0]
    assert posterior.mu() == pytest.approx(expected["prediction"][0])
    assert posterior.sigma() ** 2 == pytest.approx(
        ours.covariance[1, 1] - slope * ours.covariance[0, 1]
    )


@pytest.mark.parametrize(("there", "back"), BOTH_WAYS)
def test_networks_come_back_whole(there, back):
    for seed in range(5):
        discrete = random_discrete(np.random.default_rng(seed), 6)
        returned = back(there(discrete))
        assert (returned.dag, returned.states) == (discrete.dag, discrete.states)
        assert joint_table(returned) == pytest.approx(joint_table(discrete))
        gaussian = fitted_gaussian(seed).to_gaussian()
        returned = back(there(gaussian))
        assert returned.dag == gaussian.dag == back(there(gaussian.dag))
        assert returned.mean == pytest.approx(gaussian.mean)
        assert returned.covariance == pytest.approx(gaussian.covariance)


def test_networks_that_they_read_are_the_ones_that_we_read(tmp_path):
    write_bif(random_discrete(np.random.default_rng(4), 6), path := tmp_path / "network.bif")
    ours = joint_table(read_bif(path))
    assert joint_table(from_pgmpy(BIFReader(str(path)).get_model())) == pytest.approx(ours)
    assert joint_table(from_pyagrum(pyagrum.loadBN(str(path)))) == pytest.approx(ours, abs=1e-6)


@pytest.mark.parametrize(("there", "back"), BOTH_WAYS)
def test_odd_names_and_states_stay_text(there, back):
    parents = {name: ODD[place - 1 : place] for place, name in enumerate(ODD)}
    tables = {name: np.full([8] * (len(given) + 1), 1 / 8) for name, given in parents.items()}
    network = DiscreteNetwork(parents, dict.fromkeys(ODD, ODD), tables)
    returned = back(there(network))
    assert (returned.dag, returned.states) == (network.dag, network.states)
    assert back(there(parents)) == DAG(parents)


@pytest.mark.parametrize(("there", "back"), BOTH_WAYS)
def test_a_constant_and_a_slope_of_zero_are_kept(there, back):
    constant = fit({"a": ["x", "x"], "b": ["p", "q"]}, {"a": [], "b": ["a"]}).to_discrete()
    assert joint_table(back(there(constant))) == pytest.approx(joint_table(constant))
    ones = {"x": 1, "y": 1}
    flat = GaussianNetwork({"x": [], "y": ["x"]}, ones, {"y": {"x": 0}}, ones)
    assert back(there(flat)).dag == flat.dag
    assert back(there(flat)).covariance == pytest.approx(np.eye(2))


@pytest.mark.parametrize(("there", "back"), BOTH_WAYS)
def test_what_cannot_be_converted_is_refused(there, back):
    with pytest.raises(InputError, match="both discrete and continuous"):
        there(fit(mixed_rows(np.random.default_rng(0), 100), MIXED))
    with pytest.raises(InputError, match=r"expected an object of p\w+, not dict"):
        back({"a": []})


def test_cpds_that_contradict_the_model_are_refused():
    model = fit({"a": ["x", "y"], "b": ["p", "q"]}, "[a][b|a]").to_pgmpy()
    model.add_cpds(TabularCPD("a", 2, [[0.5], [0.5]], state_names={"a": ["y", "x"]}))
    with pytest.raises(InputError, match="different states of 'a'"):
        from_pgmpy(model)
    model.remove_cpds("b")
    with pytest.raises(InputError, match="no CPD of 'b'"):
        from_pgmpy(model)


def test_pyagrum_s_noisy_or_and_aggregators_give_their_tables():
    net = pyagrum.fastBN("a;b")
    net.addNoisyOR(pyagrum.LabelizedVariable("noisy", "", 2), 0)
    net.addAND(pyagrum.LabelizedVariable("both", "", 2))
    for parent, weight in (("a", 0.75), ("b", 0.5)):
        net.addWeightedArc(parent, "noisy", weight)
        net.addArc(parent, "both")
    network = from_pyagrum(net)
    assert network.parents["noisy"] == ("b", "a")
    assert network.tables["noisy"][..., 1].tolist() == [[0, 0.75], [0.5, 0.875]]
    assert network.tables["both"][..., 1].tolist() == [[0, 0], [0, 1]]
