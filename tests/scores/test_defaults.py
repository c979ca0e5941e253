"""The default criteria give the network that a scientist would expect."""

import math

import numpy as np
import pandas as pd
import pytest

from imsetlp import DefaultScore, Knowledge, StructurePrior, evaluate, learn, load, verify
from imsetlp.scores.catalogue import read_and_resolve
from tests.cli.conftest import run  # noqa: F401
from tests.scores.twins import gaussian_table, mixed_table

SEEDS = range(3)


def edges(data, max_parents=3, **options):
    """Each edge as its two names, sorted and joined by a dash."""
    result = learn(data, max_parents=max_parents, threads=1, **options)
    return {"-".join(sorted(arrow)) for arrow in result.dag.arrows}


def yes_or_no(flags):
    return np.where(flags, "yes", "no")


def latent_chain(rng, rows, n, correlation):
    values = rng.normal(size=(rows, n))
    for k in range(1, n):
        values[:, k] = correlation * values[:, k - 1] + math.sqrt(1 - correlation**2) * values[:, k]
    return values


@pytest.mark.parametrize("rows", [50, 400, 3000])
@pytest.mark.parametrize("states", [2, 5, 12, 50])
def test_independent_categories_stay_apart(states, rows):
    rng = np.random.default_rng([states, rows])
    even = np.column_stack([rng.permutation(rows) % states for _ in range(8)])
    skewed = [rng.choice(states, rows, p=rng.dirichlet(np.ones(states) / 2)) for _ in range(8)]
    tables = even, rng.integers(states, size=(rows, 8)), np.column_stack(skewed)
    frames = [pd.DataFrame(table).add_prefix("v") for table in tables]
    assert sum(len(edges(frame, 7, discrete=list(frame))) for frame in frames) <= 1


def test_independent_ratings_and_quantile_bins_stay_apart():
    rng = np.random.default_rng(0)
    assert edges(rng.integers(1, 6, size=(700, 12)), max_parents=5) == set()
    assert edges(rng.normal(size=(600, 12)), max_parents=6, discretize=3) == set()


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(150, 100)),
        lambda rng: rng.lognormal(size=(120, 50)),
        lambda rng: yes_or_no(rng.random((600, 60)) < rng.uniform(0.002, 0.02, 60)),
        lambda rng: (
            {f"x{k}": rng.lognormal(size=300) for k in range(12)}
            | {f"c{k}": rng.choice(list("abcd"), 300, p=[0.6, 0.3, 0.09, 0.01]) for k in range(12)}
        ),
    ],
    ids=["normal", "heavy tails", "rare events", "mixed"],
)
def test_wide_tables_of_noise_get_under_one_edge_on_average(draw):
    assert sum(len(edges(draw(np.random.default_rng(seed)), 2)) for seed in SEEDS) < len(SEEDS)


@pytest.mark.parametrize(("cities", "rows"), [(30, 120), (200, 1500)])
def test_a_strong_link_between_many_states_survives(cities, rows):
    rng = np.random.default_rng(cities)
    city = rng.integers(cities, size=rows)
    columns = {"city": city, "country": city // 5, "other": rng.integers(cities, size=rows)}
    assert edges(columns, discrete=list(columns)) == {"city-country"}


@pytest.mark.parametrize("noise", [3e-2, 1e-3, 1e-7])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_precise_chain_has_no_shortcut(seed, noise):
    steps = np.random.default_rng(seed).normal(size=(4, 900))
    x, y, z = np.cumsum(steps[:3] * [[1], [noise], [noise]], axis=0)
    assert edges({"x": x, "y": y, "z": z, "w": steps[3]}) == {"x-y", "y-z"}


@pytest.mark.parametrize("noise", [1.0, 0.0])
@pytest.mark.parametrize("others", [{}, {"shift": ["day", "night"] * 400}])
def test_a_duration_is_joined_to_its_timestamps(noise, others, tmp_path):
    rng = np.random.default_rng(1)
    start, length = rng.uniform(1.6e9, 1.63e9, 800), rng.gamma(3, 20, 800)
    end = start + length + noise * rng.normal(size=800)
    data, proof = {"start": start, "end": end, "length": length, **others}, tmp_path / "proof.json"
    found = edges(data, certificate=proof)
    assert (len(found) == 2 and "end-length" in found) or found == {"end-start", "length-start"}
    assert verify(data, proof).status == "optimal"


def test_a_lone_precise_relation_costs_its_columns_no_other_edge():
    rng = np.random.default_rng(0)
    celsius = rng.normal(size=80)
    data = {"c": celsius, "f": np.round(celsius * 1.8 + 32, 6), "ice": rng.normal(celsius, 1.5)}
    assert len(edges(data)) == 2


def test_units_never_change_the_graph_of_mixed_data():
    frame = mixed_table(0, 200)
    moved = frame.assign(X1=frame.X1 * 1e-9, X3=(frame.X3 + 1e3) * 1e7)
    result, other = learn(frame, max_parents=3), learn(moved, max_parents=3)
    assert other.essential_graph == result.essential_graph
    assert other.score == pytest.approx(result.score - 200 * math.log(1e-2))


def people(seed, rows=350):
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.5
    height = rng.normal(163 + 14 * male, 7)
    sex = np.where(male, "male", "female").astype(object)
    return pd.DataFrame({"sex": sex, "height": height, "kg": rng.normal(0.8 * height - 60, 8)})


@pytest.mark.parametrize("slips", [["other"], ["mael", "femle", "n"]])
@pytest.mark.parametrize("seed", SEEDS)
def test_rare_labels_change_no_edge(seed, slips):
    frame = people(seed)
    frame.loc[: len(slips) - 1, "sex"] = slips
    assert edges(frame) == edges(people(seed)) == {"height-sex", "height-kg"}


def smokers(seed, rows=1200):
    rng = np.random.default_rng(seed)
    smokes, age = rng.random(rows) < 0.35, rng.uniform(25, 75, rows)
    packs = smokes * rng.gamma(4, 0.2, rows)
    lung = rng.normal(5 - 0.03 * age - 0.5 * packs, 0.4)
    return pd.DataFrame({"smokes": yes_or_no(smokes), "packs": packs, "age": age, "lung": lung})


@pytest.mark.parametrize("seed", SEEDS)
def test_a_measurement_may_be_constant_in_a_group(seed):
    assert edges(smokers(seed)) == {"packs-smokes", "lung-packs", "age-lung"}


def test_a_measurement_may_be_constant_in_every_group():
    rng = np.random.default_rng(0)
    plan = rng.integers(4, size=500)
    price, use = np.array([0.5, 9.5, 19.5, 99.5])[plan], rng.normal(plan % 2)
    data = {"plan": np.array(list("abcd"))[plan], "price": price, "use": use}
    assert edges(data) == {"plan-price", "plan-use"}


def test_a_named_criterion_says_which_state_drops_a_family():
    frame = people(0)
    frame.loc[0, "sex"] = "other"
    printed = repr(learn(frame, score="bic", max_parents=2))
    assert "every arrow from 'sex' to a measurement, as the state 'other' has only one" in printed
    printed = repr(learn(smokers(0), score="aic", max_parents=2))
    assert "both 'smokes' and 'packs', which is constant in the state 'no'" in printed
    frame = people(0).assign(town=["x", "y"] * 174 + ["z", "z"])
    frame.loc[348:, "sex"] = ["male", "female"]
    notes = learn(frame, score="bic", max_parents=2).data["notes"]
    assert "2 or more measurements, as the state 'z' has only 2 rows" in notes[0]
    assert "the states 'female' and 'z' meet in only one row" in notes[1]
    assert "leaves out" not in repr(learn(people(0), score="bic", max_parents=2))


@pytest.mark.parametrize("tiers", [[], [["age", "dose", "noise"], ["ill"]]])
@pytest.mark.parametrize("seed", SEEDS)
def test_risk_factors_lead_to_an_outcome(seed, tiers):
    rng = np.random.default_rng(seed)
    age, dose, noise = rng.normal(size=(3, 800))
    ill = yes_or_no(rng.logistic(size=800) < 1.3 * age + dose - 0.5)
    data = {"age": 50 + 10 * age, "dose": dose, "noise": noise, "ill": ill}
    graph = learn(data, knowledge=Knowledge(tiers=tiers), max_parents=3).essential_graph
    assert (graph.arrows, graph.edges) == ((("age", "ill"), ("dose", "ill")), ())


@pytest.mark.parametrize("apart", [10, 30, 100, 1e4])
@pytest.mark.parametrize("seed", SEEDS)
def test_groups_far_apart_swamp_nothing_within_them(seed, apart):
    rng = np.random.default_rng(seed)
    big, feed = rng.random(600) < 0.2, rng.normal(size=600)
    data = {
        "big": yes_or_no(big),
        "feed": feed,
        "kg": rng.normal(apart * big + feed),
        "length": rng.normal(apart * big),
        "pen": rng.choice(list("abc"), 600),
    }
    assert edges(data) == {"big-kg", "feed-kg", "big-length"}


@pytest.mark.parametrize("declare", ["nothing", "option", "categorical"])
@pytest.mark.parametrize("seed", SEEDS)
def test_ratings_give_their_chain(seed, declare):
    latent = latent_chain(np.random.default_rng(seed), 200, 5, 0.6)
    frame = pd.DataFrame(np.clip(np.rint(4 + 1.4 * latent), 1, 7).astype(int)).add_prefix("q")
    if declare == "categorical":
        frame = frame.apply(lambda own: pd.Categorical(own, range(1, 8), ordered=True))
    options = {"ordinal": list(frame)} if declare == "option" else {}
    assert edges(frame, **options) == {"q0-q1", "q1-q2", "q2-q3", "q3-q4"}


def test_marks_are_scales_and_codes_beside_them_are_not():
    rng = np.random.default_rng(0)
    ability, school = rng.normal(size=400), rng.integers(5, size=400)
    marks = {
        f"term{k}": np.clip(np.rint(rng.normal(11 + 2.5 * ability, 1.3)), 2, 19) for k in "123"
    }
    hours = rng.normal(np.array([6, 2, 8, 1, 5])[school])
    data = pd.DataFrame(marks).astype(int).assign(school=school + 1, hours=hours)
    assert edges(data) == {"term1-term2", "term1-term3", "term2-term3", "hours-school"}
    result = learn(data, max_parents=2)
    assert list(result.criterion.scales) == ["term1", "term2", "term3"]
    assert "Read as ordered scales" in repr(result)
    assert result.data["columns"]["term1"]["ordered"]
    assert learn(data, max_parents=1, discrete=list(marks)).criterion.scales == {}


def test_the_integer_coded_samples_stay_categories(corpus):
    for name in "alarm_100", "barley_1000", "hepar2_1000", "insurance_1000", "water_10000":
        assert read_and_resolve(corpus / f"discrete/{name}.csv", None)[1].name == "bdeu"


def test_normal_scores_see_through_skew(run, tmp_path):  # noqa: F811
    frame = pd.DataFrame(np.exp(3 * latent_chain(np.random.default_rng(0), 300, 4, 0.5)))
    frame = frame.add_prefix("v")
    chain = {"v0-v1", "v1-v2", "v2-v3"}
    assert edges(frame, score=DefaultScore(normal_scores=True)) == chain != edges(frame)
    frame.to_csv(file := tmp_path / "skewed.csv", index=False)
    code, printed, _ = run("learn", file, "--normal-scores", "--max-parents", 2)
    assert code == 0 and "default mixed (ess 4, normal scores) with an edge cost" in printed


@pytest.mark.parametrize(
    ("frame", "name"),
    [
        (gaussian_table(0, 4, 150) > 0, "bdeu"),
        (gaussian_table(0, 4, 150), "bge"),
        (mixed_table(0, 150), "mixed"),
    ],
)
def test_a_default_is_named_saved_and_certified(frame, name, tmp_path):
    result = learn(frame, max_parents=2, certificate=tmp_path / "proof.json")
    assert f"default {name}" in repr(result) and "an edge cost of 1.43 or more" in repr(result)
    result.save(tmp_path / "result.json")
    criterion = load(tmp_path / "result.json").criterion
    assert criterion == result.criterion
    for score in None, criterion:
        assert evaluate(frame, result, score=score).score == pytest.approx(result.score)
    assert verify(frame, tmp_path / "proof.json").status == "optimal"
    table, _ = read_and_resolve(frame, None)
    costs = -criterion.arrow_scores(table)
    assert (costs == costs.T).all() and (costs >= 0).all()


def test_a_prior_of_the_users_joins_the_default():
    def costs(prior):
        table, criterion = read_and_resolve(mixed_table(0), prior)
        return -criterion.arrow_scores(table)[0, 1:]

    default, flat = costs(None), 1.3 * math.log(3)
    assert costs(StructurePrior(edges={("X0", "X1"): 0.5})) == pytest.approx([0, *default[1:]])
    assert costs(StructurePrior(edge_cost=0)) == pytest.approx(default - flat)
    assert costs(StructurePrior(edge_cost=7)) == pytest.approx(default - flat + 7)
