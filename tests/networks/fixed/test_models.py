import json

import numpy as np
import pytest

from imsetlp import DiscreteNetwork, GaussianNetwork, InputError, read_bif
from imsetlp.networks.fixed import write_bif
from tests.networks.fitted.examples import joint_table, random_discrete, random_parents

HEAD = """network n { property "a; b"; }
variable a { type discrete[2] { x, y }; property position = (1, 2); }
variable "b" { type discrete [ 3 ] { "<5", 5 to 9, None }; }  // a comment
probability ( a ) { table 0.25, 0.75; } /* another */
"""


@pytest.mark.parametrize("seed", range(10))
def test_marginals_agree_with_the_joint_table(seed):
    random = np.random.default_rng(seed)
    network = random_discrete(random, 6)
    joint = joint_table(network)
    for size in range(5):
        axes = random.permutation(6)[:size].tolist()
        found = network.marginal([network.names[axis] for axis in axes])
        np.testing.assert_allclose(found, np.einsum(joint, range(6), axes))


def test_a_lone_string_is_one_parent():
    tables = {"rain": [0.75, 0.25], "wet": [[1.0, 0.0], [0.5, 0.5]]}
    states = dict.fromkeys(tables, ("no", "yes"))
    network = DiscreteNetwork({"rain": [], "wet": "rain"}, states, tables)
    assert network.marginal(["wet"]).tolist() == [0.875, 0.125]


def test_a_marginal_that_is_too_large_or_unknown_is_refused():
    names = [f"x{k}" for k in range(30)]
    parts = [], "ab", [0.5, 0.5]
    network = DiscreteNetwork(*(dict.fromkeys(names, part) for part in parts))
    with pytest.raises(InputError, match="1,073,741,824 cells"):
        network.marginal(names)
    with pytest.raises(InputError, match="x99"):
        network.marginal(["x99"])


def test_discrete_samples_follow_the_joint_table():
    network = random_discrete(np.random.default_rng(1), 4)
    sample, joint = network.sample(100_000, seed=1), joint_table(network)
    counts = np.zeros(joint.shape)
    np.add.at(counts, tuple(sample[name].cat.codes for name in network.names), 1)
    assert (abs(counts - 1e5 * joint) < 5 * np.sqrt(1e5 * joint) + 2).all()
    assert sample.equals(network.sample(100_000, seed=1))
    assert not sample.equals(network.sample(100_000, seed=2))


def test_gaussian_moments_follow_the_formula_and_the_samples():
    random = np.random.default_rng(2)
    parents = random_parents(random, 5)
    names = sorted(parents)
    slopes = {child: {name: random.normal() for name in parents[child]} for child in names}
    intercepts, variances = random.normal(size=5), random.uniform(0.5, 2, 5)
    by_name = [dict(zip(names, values, strict=True)) for values in (intercepts, variances)]
    network = GaussianNetwork(parents, by_name[0], slopes, by_name[1])
    inverse = np.linalg.inv(np.eye(5) - [[slopes[j].get(i, 0) for j in names] for i in names])
    np.testing.assert_allclose(network.mean, intercepts @ inverse)
    expected = inverse.T @ np.diag(variances) @ inverse
    np.testing.assert_allclose(network.covariance, expected, atol=1e-12)
    sample = network.sample(200_000, seed=0)
    np.testing.assert_allclose(sample.mean(), network.mean, atol=0.05)
    np.testing.assert_allclose(sample.cov(), expected, rtol=0.03, atol=0.05)


@pytest.mark.parametrize(
    "block",
    [
        "probability ( b | a ) { (y) .5, .5, 0; (x) 0.1, 0.2, 7e-1; }",
        'probability ( "b" "a" ) { table .1 .5 .2 .5 .7 0; }',
        "probability ( b | a ) { (x) .1, .2, .7; default .5, .5, 0; }",
    ],
)
def test_the_forms_of_a_table_in_bif(block, tmp_path):
    (path := tmp_path / "n.bif").write_text(HEAD + block)
    network = read_bif(path)
    assert network.states == {"a": ("x", "y"), "b": ("<5", "5 to 9", "None")}
    np.testing.assert_allclose(network.tables["b"], [[0.1, 0.2, 0.7], [0.5, 0.5, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "declares no variable"),
        ("a,b\n1,2\n", "not a BIF file"),
        (HEAD, "'b' needs both states and a table"),
        (HEAD + "probability ( b | a ) { (x) 1, 0, 0;", "cut short"),
        (HEAD + "probability ( b | a ) { (x) 1, 0, 0; }", "lacks a row"),
        (HEAD + "probability ( b | a ) { (z) 1, 0, 0; }", "does not fit"),
        (HEAD + "probability ( b | c ) { }", "'c' is not declared"),
        (HEAD + "probability ( b ) { table 1, 1, 0; }", "sum to 1"),
        (HEAD + "probability ( a ) { table 1, 0; }", "twice"),
        (HEAD.replace("[2]", "[3]"), "K states"),
    ],
)
def test_bad_bif_is_refused(text, message, tmp_path):
    (path := tmp_path / "n.bif").write_text(text)
    with pytest.raises(InputError, match=f"n.bif: .*{message}"):
        read_bif(path)


def test_names_that_bif_cannot_hold(tmp_path):
    def network(*states):
        return DiscreteNetwork({"a b": []}, {"a b": states}, {"a b": [0.5, 0.5]})

    path = tmp_path / "n.bif"
    with pytest.raises(InputError, match=r"'a b'.*--rename"):
        write_bif(network("x", "y"), path)
    with pytest.raises(InputError, match="would both be 'x_'"):
        write_bif(network("x;", "x,"), path, rename=True)
    for names in ["a", "A"], ["table1"]:
        with pytest.raises(InputError, match="save as"):
            write_bif(DiscreteNetwork(*(dict.fromkeys(names, x) for x in ([], "s", [1]))), path)
    assert not path.exists()
    write_bif(network("(1, 2]", "//"), path, rename=True)
    assert read_bif(path).states == {"a_b": ("_1_ 2_", "/_")}


def test_the_standard_networks_survive_writing(corpus, tmp_path):
    paths = sorted(corpus.glob("networks/*.bif"))
    assert paths
    for network in map(read_bif, paths):
        write_bif(network, tmp_path / "n.bif")
        again = read_bif(tmp_path / "n.bif")
        assert (again.parents, again.states) == (network.parents, network.states)
        for name in network.names:
            np.testing.assert_allclose(again.tables[name], network.tables[name], rtol=1e-14)


def test_a_gaussian_network_loads(corpus):
    path = corpus / "networks/ecoli70.json"
    network = GaussianNetwork.load(path)
    assert set(network.dag.arrows) == set(map(tuple, json.loads(path.read_text())["arcs"]))
    assert network.coefficients["yheI"] == {"atpD": -0.9633, "yedE": 0.3382}
    with pytest.raises(InputError, match="not a Gaussian network"):
        GaussianNetwork.load(corpus / "networks/asia.bif")


def test_pgmpy_reads_what_is_written(tmp_path):
    reader = pytest.importorskip("pgmpy.readwrite").BIFReader
    parents = {"größe": [], "1st.x-y": [], "table": ["größe", "1st.x-y"]}
    states = {
        "größe": ["<5", "at least 5%"],
        "1st.x-y": ["None", "a/b", "=1+1"],
        "table": ["é", "-1.5"],
    }
    random = np.random.default_rng(3)
    tables = {
        name: random.dirichlet([0.1] * len(states[name]), [len(states[p]) for p in parents[name]])
        for name in parents
    }
    write_bif(DiscreteNetwork(parents, states, tables), tmp_path / "n.bif")
    model = reader(str(tmp_path / "n.bif")).get_model()
    for name, table in tables.items():
        cpd = model.get_cpds(name)
        assert cpd.variables == [name, *parents[name]]
        assert cpd.state_names[name] == states[name]
        np.testing.assert_allclose(np.moveaxis(cpd.values, 0, -1), table, rtol=1e-14)
