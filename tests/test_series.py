"""Dynamic networks: pairing the rows, the optimum given the past, and running forward."""

import io

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import cli
from imsetlp.data import read_table
from imsetlp.errors import InputError
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.best_network import BestNetwork, Demands
from imsetlp.solvers.optimum import Optimum
from tests.enumeration import all_dags, named, subsets


def process(rows, seed=0):
    """x follows itself, y follows yesterday's x, and z today's y."""
    x, y, z = np.random.default_rng(seed).normal(size=(3, rows))
    for t in range(1, rows):
        x[t] += 0.6 * x[t - 1]
        y[t] += 0.8 * x[t - 1]
    days = pd.date_range("2020-01-01", periods=rows).strftime("%Y-%m-%d")
    return pd.DataFrame({"day": days, "x": x, "y": y, "z": z + y})


def pairs(times, **options):
    """The pairs of row numbers that are read as one step."""
    frame = pd.DataFrame({"when": times, "row": np.arange(len(times)) + 0.5, **options})
    table = read_table(frame, lags=1, time="when", series=next(iter(options), None))
    now, before = (column.values.astype(int).tolist() for column in table.columns)
    return list(zip(before, now, strict=True))


@pytest.mark.parametrize(
    "times",
    [
        [3, 1, 2, 5, 6],
        [0.3, 0.1, 0.2, 0.5, 0.6],
        ["2020-03-01", "2020-01-01", "2020-02-01", "2020-05-01", "2020-06-01"],
        ["2020-03-31", "2020-01-31", "2020-02-29", "2020-05-31", "2020-06-30"],
        ["01/02/2020", "30/01/2020", "31/01/2020", "03/02/2020", "04/02/2020"],
        ["2/1/2020", "1/30/2020", "1/31/2020", "2/3/2020", "2/4/2020"],
        pd.Timestamp("2020-01-01") + pd.to_timedelta([3, 1, 2, 5, 6], "h"),
        pd.to_datetime([f"2020-03-{d}" for d in (28, 26, 27, 30, 31)]).tz_localize("Europe/Paris"),
        pd.date_range("2020-03-27 09:00", periods=6, tz="Europe/Paris")[[2, 0, 1, 4, 5]],
        ["2020-03-31", "2020-01-31", "2020-02-28", "2020-05-29", "2020-06-30"],
        [2000.17, 2000.0, 2000.08, 2000.33, 2000.42],
        ["2021Q1", "2020Q3", "2020Q4", "2021Q3", "2021Q4"],
        ["Jan 2021", "Nov 2020", "Dec 2020", "Mar 2021", "Apr 2021"],
        ["1:00 PM", "11:00 AM", "12:00 PM", "3:00 PM", "4:00 PM"],
    ],
)
def test_rows_are_sorted_and_never_paired_across_a_gap(times):
    assert pairs(times) == [(2, 0), (1, 2), (3, 4)]


def test_the_time_is_found_wherever_the_table_keeps_it(tmp_path):
    frame = process(40).assign(day=pd.date_range("2020-01-01", periods=40)).drop(index=[7, 20])
    indexed, dates = frame.set_index("day")[::-1], {"lags": 1, "time": "day"}
    indexed.rename_axis(None).to_csv(tmp_path / "unnamed.csv")
    indexed.rename_axis(None).to_parquet(tmp_path / "unnamed.parquet")
    years = frame.drop(columns="day").assign(Year=1900 + frame.index)
    panel = frame.assign(who="a").set_index(["who", "day"])
    expected = imsetlp.learn(frame, **dates)
    for data, options in [
        (indexed, {}),
        (indexed.rename_axis(None), {}),
        (indexed.to_period("D"), {}),
        (tmp_path / "unnamed.csv", {}),
        (tmp_path / "unnamed.parquet", {}),
        (frame, {"columns": list("xyz")}),
        (years, {}),
        (years.set_index("Year")[::-1], {}),
        (panel, {"series": "who"}),
    ]:
        result = imsetlp.learn(data, lags=1, **options)
        assert result.score == pytest.approx(expected.score)
        assert result.fit().log_probability(data).isna().sum() == 3


def test_a_dropped_date_or_a_measured_time_orders_nothing(tmp_path):
    frame, proof = process(40).drop(index=7), tmp_path / "proof.json"
    assert imsetlp.learn(frame, lags=1, drop="day", certificate=proof).data["rows"] == 38
    assert imsetlp.verify(frame, proof).holds
    assert "time" in read_table(frame[["x", "y"]].assign(time=frame.z), lags=1).names


def test_rows_are_never_paired_across_series_or_a_dropped_row():
    assert pairs([1, 3, 2, 4], who=list("abab")) == [(0, 2), (1, 3)]
    assert pairs([1, 1, 2, 2], who=list("abab")) == [(0, 2), (1, 3)]
    table = read_table({"x": [0.5, 1.5, None, 3.5, 4.5]}, lags=1, missing="drop")
    assert [column.values.tolist() for column in table.columns] == [[1.5, 4.5], [0.5, 3.5]]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"day": "2020-01-01"}, {}, "is repeated .data rows 1 and 2.; --series"),
        ({"day": [f"0{d}/01/2020" for d in range(1, 7)]}, {}, "the day or the month first"),
        ({"day": list("abcdef")}, {"time": "day"}, "not all numbers or dates"),
        ({"day": [1, 2, None, 4, 5, 6]}, {"time": "day"}, "blank in data row 3"),
        ({"x": [0.5, None] * 3}, {}, "--missing drop"),
        ({"x[t-1]": 0.5}, {}, "rename"),
        ({"w": 2}, {"weights": "w"}, "does not go with"),
        ({"set": "x"}, {"interventions": "set"}, "does not go with"),
        ({}, {"lags": 10**9}, "no row comes straight after"),
        ({}, {"lags": None, "time": "day"}, "needs --lags"),
        ({}, {"lags": None, "difference": "x"}, "needs --lags"),
        ({"x": list("ababab")}, {"difference": "x"}, "takes measurements"),
        ({"diff(x)": 0.5}, {"difference": "x"}, "rename"),
        ({}, {"method": "ges"}, "independent rows"),
        ({}, {"knowledge": imsetlp.Knowledge(require=["x->y[t-1]"])}, "into the past"),
    ],
)
def test_what_cannot_be_answered_is_refused(change, options, message):
    with pytest.raises(InputError, match=message):
        imsetlp.learn(process(6).assign(**change), **{"lags": 1, **options})


@pytest.mark.parametrize("discrete", ["", "xyz", "y"])
def test_the_optimum_and_the_runners_up_agree_with_enumeration(discrete):
    frame = process(60, seed=len(discrete)).drop(columns="day")
    frame = frame.assign(**{name: np.where(frame[name] > 0, "up", "down") for name in discrete})
    result = imsetlp.learn(frame, lags=1, top=12)
    wide = frame.join(frame.shift().add_suffix("[t-1]"))[1:]
    plain = pose(wide, result.criterion, None, Watch())
    place, past = plain.names.index, subsets([f"{name}[t-1]" for name in "xyz"])

    def best(child, parents):
        return max(plain.local_score(place(child), [*map(place, [*parents, *p])]) for p in past)

    scores = [sum(best(*each) for each in named(dag, "xyz").items()) for dag in all_dags(3)]
    assert result.status == "optimal"
    assert result.score == pytest.approx(max(scores))
    for each in result.top:
        families = [(place(v), [*map(place, each.parents[v])]) for v in "xyz"]
        assert each.score == pytest.approx(sum(plain.local_score(*own) for own in families))
        assert not any(each.parents[f"{name}[t-1]"] for name in "xyz")


@pytest.mark.parametrize("score", [None, "bic"])
def test_pricing_and_local_search_score_given_the_past(score, monkeypatch):
    frame = process(200)
    exact = imsetlp.learn(frame, lags=2, score=score)
    assert imsetlp.learn(
        frame, lags=2, score=score, method="order", effort=0.01
    ).score == pytest.approx(exact.score)
    monkeypatch.setattr(BestNetwork, "_can_price", lambda *_: True)
    monkeypatch.setattr("imsetlp.solvers.best_network.cheapest_listing", lambda *_: None)
    priced = imsetlp.learn(frame, lags=2, score=score)
    assert priced.status == "optimal"
    assert priced.bound == pytest.approx(exact.score)


def test_a_series_of_twenty_columns_is_priced_and_agrees_with_all_sets():
    parts = [process(150, seed).drop(columns="day").add_suffix(str(seed)) for seed in range(4)]
    frame = pd.concat(parts, axis=1).iloc[:, :10]
    problem, watch = pose(frame, None, "auto", Watch(), lags=1), Watch()
    search = BestNetwork(problem, Optimum(problem.search_constraints, watch), Demands(), watch, 50)
    search.solve(search.score())
    assert search.priced and search.settled
    listed = imsetlp.learn(frame, lags=1, top=1)  # Runners-up need every set scored.
    assert problem.score_of(search.best_dag) == pytest.approx(listed.score)


@pytest.fixture(scope="module")
def learnt():
    frame = process(2000)
    return frame, imsetlp.learn(frame.sample(frac=1, random_state=0), lags=2, top=2)


def test_it_finds_the_process_whatever_the_order_of_the_rows(learnt, tmp_path):
    frame, result = learnt
    assert set(result.essential_graph.arrows) == {("x[t-1]", "x"), ("x[t-1]", "y"), ("y", "z")}
    assert imsetlp.evaluate(frame, result, lags=2).score == pytest.approx(result.score)
    assert "Arrows from the past (2)" in repr(result)
    assert "trend" not in repr(result)
    for name in ("result.json", "graph.svg", "graph.graphml", "report.html"):
        result.save(tmp_path / name)
    assert imsetlp.load(tmp_path / "result.json").essential_graph == result.essential_graph
    again = imsetlp.fit(frame, tmp_path / "result.json")
    pd.testing.assert_frame_equal(again.coefficients("y"), result.fit().coefficients("y"))


def test_dates_and_trends_get_advice():
    frame = process(300)
    panel = frame.assign(who=np.arange(300) // 30, age=np.arange(300) // 30 + 0.5)
    summary = repr(imsetlp.learn(panel, lags=1, series="who"))
    assert "never change within a series: age." in summary and "trend" not in summary
    assert "--lags 1" in repr(imsetlp.learn(frame))
    frame = frame.assign(x=frame.x.cumsum(), y=frame.y + np.arange(300) / 30)
    assert "unrelated ones: x, y. Name them in --difference" in repr(imsetlp.learn(frame, lags=1))


def test_a_certificate_covers_the_order_in_time(tmp_path):
    frame, proof = process(100), tmp_path / "proof.json"
    result = imsetlp.learn(frame, lags=1, discretize={"z": 2}, certificate=proof)
    verdict = imsetlp.verify(frame[::-1], proof)
    assert verdict.holds and verdict.score == pytest.approx(result.score)
    assert not imsetlp.verify(frame.assign(day=frame.day.to_numpy()[::-1]), proof)


def test_likelihoods_and_predictions_are_conditional_on_the_past(learnt):
    network, new = learnt[1].fit(), process(400, seed=1)
    logs = network.log_probability(new)
    assert logs[:2].isna().all()
    assert logs.mean() == pytest.approx(-1.5 * np.log(2 * np.pi * np.e), abs=0.15)
    assert network.joint_log_probability(new) == pytest.approx(logs.sum(), abs=2)
    predicted = network.predict(new[::-1], "x")["prediction"]
    assert (predicted - 0.6 * new.x.shift()).abs().max() < 0.2
    assert network.update(new).cases == 1998 + 398
    with pytest.raises(InputError, match="conditional on the past"):
        network.predict(new, "x[t-1]")


def test_a_question_must_give_the_past_on_which_it_depends(learnt):
    network = learnt[1].fit()
    assert network.query("z", given={"x[t-1]": 2}).mean == pytest.approx(1.6, abs=0.1)
    assert network.query("z", do={"y": 1}).mean == pytest.approx(1, abs=0.1)
    for cause, slope in (("y", 1), ("x[t-1]", 0.8), ("x", 0)):
        [effect] = network.effect(cause, "z").to_frame().iloc[:, 0]
        assert effect == pytest.approx(slope, abs=0.1)
    for cause in ("x[t-2]", "y[t-1]"):
        with pytest.raises(InputError, match="conditional on the past"):
            network.effect(cause, "z")
    for target, given in (("z", {}), ("z", {"x": 1}), ("x[t-1]", {"y": 1})):
        with pytest.raises(InputError, match="conditional on the past"):
            network.query(target, given=given)


def test_a_sample_is_a_series(learnt):
    drawn = learnt[1].fit().sample(1500, seed=0)
    assert list(drawn) == ["x", "y", "z"]
    assert drawn.x.autocorr() == pytest.approx(0.6, abs=0.07)
    averaged = imsetlp.average(*learnt).sample(1500, seed=0)
    assert averaged.x.autocorr() == pytest.approx(0.6, abs=0.07)


def test_a_forecast_follows_the_recursion(learnt, tmp_path, capsys):
    frame, result = learnt
    frame = frame.assign(x=[*frame.x[:-1], 5.0])
    result.fit().save(tmp_path / "model.json")
    frame[::-1].to_csv(tmp_path / "series.csv", index=False)
    arguments = ["forecast", f"{tmp_path}/model.json", f"{tmp_path}/series.csv", "--steps", "2"]
    assert cli.run(arguments) == 0
    found = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert found["mean"].tolist() == pytest.approx([3, 4, 4, 1.8, 2.4, 2.4], abs=0.3)
    deviations = np.sqrt([1, 1, 2, 1.36, 1.64, 2.64])
    assert (found.upper - found.lower).tolist() == pytest.approx(3.92 * deviations, rel=0.07)
    with pytest.raises(InputError, match="no gap in time"):
        result.fit().forecast(frame.drop(index=1998))


def test_the_intervals_of_a_short_series_allow_for_its_parameters():
    # The next of independent normal values has Student's distribution, whose tails are wider.
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=6)})
    network = imsetlp.fit(frame, {"x": [], "x[t-1]": []}, lags=1)
    [found] = network.forecast(frame, level=0.99).itertuples()
    assert found.upper - found.lower > 1.1 * 2 * 2.576 * network.query("x").sd


def test_differences_are_learnt_and_their_sums_are_forecast(tmp_path):
    changes, proof = process(2000), tmp_path / "proof.json"
    frame = changes.assign(x=changes.x.cumsum(), y=(changes.y + 1).cumsum()).drop(index=50)
    result = imsetlp.learn(frame[::-1], lags=1, difference=["x", "y"], certificate=proof)
    by_hand = changes.assign(y=changes.y + 1).drop(index=[0, 50, 51])
    assert result.score == pytest.approx(imsetlp.learn(by_hand, lags=1).score)
    assert result.parents["diff(y)"] == ["diff(x)[t-1]"] and "trend" not in repr(result)
    assert imsetlp.verify(frame, proof).holds
    result.save(tmp_path / "result.json")
    assert imsetlp.load(tmp_path / "result.json").data["lags"] == result.data["lags"]
    imsetlp.fit(frame, tmp_path / "result.json").save(tmp_path / "model.json")
    network = imsetlp.FittedNetwork.load(tmp_path / "model.json")

    found = network.forecast(frame, 2).query("variable == 'x'")
    level, change = frame.x.iloc[-1], changes.x.iloc[-1]
    assert found["mean"].tolist() == pytest.approx(level + change * np.array([0.6, 0.96]), abs=0.2)
    assert (found.upper - found.lower).tolist() == pytest.approx([3.92, 7.4], rel=0.07)
    predicted = network.predict(frame, "diff(x)")["prediction"]
    assert (predicted - 0.6 * changes.x.shift()).abs().max() < 0.2
    assert network.sample(500, seed=0).y.diff().mean() == pytest.approx(1, abs=0.3)
    with pytest.raises(InputError, match="as when the network was learnt"):
        network.forecast(frame, difference="x")


def test_categories_are_forecast_and_exported_under_safe_names(tmp_path):
    frame = pd.DataFrame({"light": ["red", "green", "amber"] * 40})
    network = imsetlp.learn(frame, lags=1).fit()
    found = network.forecast(frame, 3)
    assert found.state[found.probability > 0.9].tolist() == ["red", "green", "amber"]
    network.save(tmp_path / "light.bif", rename=True)
    assert "[t-1]" not in (tmp_path / "light.bif").read_text()
