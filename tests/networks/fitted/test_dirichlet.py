import numpy as np
import pandas as pd
import pytest

from imsetlp import FittedNetwork, fit
from imsetlp.networks.fitted import priors
from tests.networks.fitted.examples import random_discrete, with_blanks

GRAPH = {"v0": [], "v1": [], "v2": [], "v3": ["v0", "v1", "v2"]}


def test_a_sparse_table_answers_as_a_whole_one(monkeypatch):
    random = np.random.default_rng(0)
    data = random_discrete(random, 4).sample(50, seed=0)
    old, new = data[:20], data[20:]
    whole = fit(old, GRAPH, score="bdeu")
    monkeypatch.setattr(priors, "MOST_CELLS", 5)
    sparse = FittedNetwork.from_dict(fit(old, GRAPH, score="bdeu").to_dict())
    listed = sparse.parameters("v3")
    assert len(listed) == len(old.drop_duplicates())
    np.testing.assert_allclose(listed, whole.table("v3").loc[listed.index])
    holed = with_blanks(new, random, 0.3)
    np.testing.assert_allclose(sparse.log_probability(holed), whole.log_probability(holed))
    assert sparse.joint_log_probability(new) == pytest.approx(whole.joint_log_probability(new))
    tables = [network.update(new).to_discrete().tables["v3"] for network in (sparse, whole)]
    np.testing.assert_allclose(*tables)
    shares = sparse.sample(40_000, seed=0).value_counts(normalize=True)
    expected = np.exp(whole.log_probability(shares.index.to_frame(index=False)))
    np.testing.assert_allclose(shares, expected, atol=0.006)


def test_a_table_of_any_size_can_be_fitted():
    codes = np.random.default_rng(0).integers(300, size=2000)
    data = pd.DataFrame({name: [f"{name}-{code}" for code in codes] for name in GRAPH})
    network = fit(data, GRAPH, score="bdeu", discrete=list(GRAPH))
    assert network.predict(data[:50], "v3")["prediction"].tolist() == data["v3"][:50].tolist()


def test_the_table_of_a_scale_learns_from_neighbouring_steps():
    random = np.random.default_rng(0)
    marks = random.normal(random.normal(size=(3000, 1)), 0.5, (3000, 3))
    steps = np.digitize(marks, np.linspace(-2, 2, 8)).T
    data = pd.DataFrame(
        {name: pd.Categorical(own, range(9), True) for name, own in zip("abc", steps, strict=True)}
    )
    graph = {"a": [], "b": ["a"], "c": ["a", "b"]}
    smoothed, plain = (fit(data[:200], graph, score=score) for score in (None, "bdeu"))
    gain = smoothed.log_probability(data[200:]) - plain.log_probability(data[200:])
    assert gain.mean() > 0.5
