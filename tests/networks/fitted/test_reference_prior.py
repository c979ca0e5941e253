import numpy as np
import pandas as pd
import pytest
from scipy import stats

from imsetlp import FittedNetwork, fit


def precise(random, rows):
    x = random.normal(size=rows)
    return {"x": x, "y": x + random.normal(0, 0.003, rows)}, ["x"], 0.003


def time_stamps(random, rows):
    start, duration = random.uniform(1.6e9, 1.64e9, rows), random.normal(60, 20, rows)
    end = start + duration + random.normal(size=rows)
    return {"start": start, "end": end, "y": duration}, ["start", "end"], 1.0


def two_scales(random, rows):
    cow, length = random.random(rows) < 0.5, random.normal(size=rows)
    weight = np.where(cow, 600, 0.02) * (1 + 0.1 * length + random.normal(0, 0.1, rows))
    columns = {"animal": np.where(cow, "cow", "mouse"), "length": length, "y": weight}
    return columns, ["animal", "length"], np.where(cow, 60, 0.002)


def constant_in_a_group(random, rows):
    smokes = random.random(rows) < 0.3
    cigarettes = smokes * random.normal(15, 4, rows)
    columns = {"smokes": np.where(smokes, "yes", "no"), "cigarettes": cigarettes}
    return columns | {"y": random.normal(4 - 0.05 * cigarettes, 0.3)}, list(columns), 0.3


def many_categories(random, rows):
    flags = {f"c{k:02}": random.integers(2, size=rows) for k in range(30)}
    columns = {name: np.array(["no", "yes"])[codes] for name, codes in flags.items()}
    return columns | {"y": random.normal(sum(flags.values()))}, list(flags), 1.0


def fitted(columns, parents):
    return fit(columns, dict.fromkeys(parents, ()) | {"y": parents})


@pytest.mark.parametrize(
    "case", [precise, time_stamps, two_scales, constant_in_a_group, many_categories]
)
def test_intervals_cover_held_out_rows_and_sd_is_the_error(case):
    random = np.random.default_rng(0)
    network = FittedNetwork.from_dict(fitted(*case(random, 1500)[:2]).to_dict())
    new, _, error = case(random, 4000)
    found = network.predict(new, "y")
    assert 0.93 < (abs(found["prediction"] - new["y"]) < 1.96 * found["sd"]).mean() < 0.97
    np.testing.assert_allclose(found["sd"], error, rtol=0.1)


def test_each_group_is_sampled_on_its_own_scale():
    sample = fitted(*two_scales(np.random.default_rng(1), 600)[:2]).sample(4000, seed=0)
    moments = sample.groupby("animal")["y"].agg(["mean", "std"])
    np.testing.assert_allclose(moments, [[600, 85], [0.02, 0.0028]], rtol=0.1)


def test_coefficients_and_sd_are_those_of_least_squares():
    random = np.random.default_rng(0)
    x = random.normal(size=12)
    y = random.normal(2 * x)
    network, line = fitted({"x": x, "y": y}, ["x"]), stats.linregress(x, y)
    found, reach = network.coefficients("y"), stats.t(10).ppf(0.975) * np.array([0, -1, 1])
    np.testing.assert_allclose(found.loc["x"], line.slope + reach * line.stderr, rtol=1e-5)
    np.testing.assert_allclose(found.iloc[0], line.intercept + reach * line.intercept_stderr, 1e-5)
    scatter = 12 * x.var()
    variance = line.stderr**2 * scatter * (1 + 1 / 12 + (9 - x.mean()) ** 2 / scatter) * 10 / 8
    assert network.predict({"x": [9.0]}, "y")["sd"][0] ** 2 == pytest.approx(variance, rel=1e-5)


def test_categories_that_only_shift_the_mean_share_a_variance():
    random = np.random.default_rng(0)
    columns, parents, _ = many_categories(random, 200)
    data = pd.DataFrame(columns)[parents[:6]]
    data["y"] = random.normal((data == "yes").sum(axis=1))
    found = fitted(data, parents[:6]).coefficients("y").xs("(Intercept)", level="term")
    expected = [states.count("yes") for states in found.index]
    assert len(found) == 64 and abs(found["estimate"] - expected).max() < 0.6
    assert ((found["lower"] < expected) & (expected < found["upper"])).mean() > 0.85


def test_a_group_with_one_row_or_none_borrows_a_spread():
    random = np.random.default_rng(0)
    groups = pd.Categorical(["f"] * 200 + ["m"] * 200 + ["other"], ["f", "m", "other", "unused"])
    height = np.concatenate([random.normal(165, 3, 200), random.normal(180, 9, 200), [170]])
    network = fitted({"sex": groups, "y": height}, ["sex"])
    found = network.predict({"sex": groups.categories}, "y")
    np.testing.assert_allclose(found["prediction"], [165, 180, 170, 172.5], atol=1.5)
    np.testing.assert_allclose(found["sd"], [3, 9, 9.5, 14], rtol=0.2)


def test_a_measurement_that_is_constant_in_a_group_gives_the_group_away():
    columns, _, _ = constant_in_a_group(np.random.default_rng(0), 500)
    network = fit(columns, {"smokes": [], "cigarettes": ["smokes"], "y": ["cigarettes"]})
    found = network.predict({"cigarettes": [0.0, 3.5]}, "smokes")["P(yes)"]
    np.testing.assert_allclose(found, [0, 1], atol=1e-3)
