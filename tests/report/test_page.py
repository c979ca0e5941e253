"""The report, as a browser shows it."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import imsetlp
from imsetlp.report.claims import proof_of
from imsetlp.report.words import shown
from tests.report.examples import AWKWARD, GARDEN, learnt

# In a given font, how far each line of a label reaches past the sides of its box.
OVERHANGS = """font => [...document.querySelectorAll(".variable text")].map(text => {
    text.style.font = font;
    const [line, box] = [text, text.parentNode.querySelector("rect")].map(each => each.getBBox());
    return Math.max(box.x - line.x, line.x + line.width - box.x - box.width);
})"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def report(browser, tmp_path):
    """Open a result's report. It must ask for nothing, and raise no complaint."""
    page, path = browser.new_page(offline=True), tmp_path / "report.html"
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))

    def opened(result):
        result.save(path)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert (requests, complaints) == ([path.as_uri()], [])


def cells(element):
    return [row.locator("th, td").all_text_contents() for row in element.locator("tr").all()]


def card(page, name):
    titles = page.locator("#variables summary").all_text_contents()
    return page.locator("#variables details").nth([t.split(" | ")[0] for t in titles].index(name))


def test_the_report_has_every_part(report, full):
    page = report(full)
    assert "optimal" in page.inner_text(".verdict")
    assert page.locator("#network .variable").count() == len(full.parents)
    assert page.locator("#network .edge").count() == len(full.dag.arrows)
    proved = page.inner_text("#what-was-proved")
    for fact in (
        "default bdeu (ess 4)",
        "At most 2",
        "Required: cloudy ->",
        "1.01e-06",
        "2,000",
        "1.2500",
    ):
        assert fact in proved
    bound, score = (page.locator(f".{key} polyline").bounding_box() for key in ("bound", "score"))
    assert bound["y"] < score["y"] and score["x"] < bound["x"]
    assert bound["y"] + bound["height"] == pytest.approx(score["y"], abs=10)
    margins = [row[1] for row in cells(page.locator("#margins"))]
    assert (margins[1], margins[-1]) == ("3.000", "∞")
    assert "- cloudy" in cells(page.locator("#runners-up"))[2][-1]
    assert len(cells(page.locator("#posterior"))) == 1 + len(full.dag.arrows)
    assert "0.625" in page.inner_text("#posterior")


def test_the_tables_are_the_fitted_ones(report, garden):
    header, *rows = cells(card(report(garden), "wet_grass"))
    assert header == ["rain", "sprinkler", "P(no)", "P(yes)"]
    fitted = garden.fit(GARDEN).table("wet_grass")["probability"]
    assert len(rows) == 4
    for rain, sprinkler, _, wet in rows:
        assert float(wet) == pytest.approx(fitted[rain, sprinkler, "yes"], abs=5e-4)


def test_continuous_variables_get_their_regressions(report):
    x, noise, site = np.random.default_rng(0).normal(size=(3, 300))
    data = {"x": x, "y": np.where(site > 0, 2, -3) * x + noise / 10, "site": site > 0}
    result = replace(learnt(data), dag=imsetlp.DAG({"x": [], "site": [], "y": ["site", "x"]}))
    slopes = [row[2] for row in cells(card(report(result), "y")) if row[1] == "x"]
    assert [float(s.replace("−", "-")) for s in slopes] == pytest.approx([-3, 2], abs=0.05)


def test_huge_tables_are_cut_short(report):
    codes = np.random.default_rng(0).integers(20, size=(3, 900))
    result = learnt(dict(zip("ABC", codes, strict=True)), discrete=list("ABC"))
    table = card(report(replace(result, dag=imsetlp.DAG({"A": [], "B": [], "C": ["A", "B"]}))), "C")
    assert table.locator("tbody tr").count() == 64
    assert "64 of 400 rows" in table.text_content()
    assert "16 of 20 states" in table.text_content()


def test_a_result_with_no_bound_claims_nothing(report, garden):
    stopped = {"status": "time_limit", "proof": proof_of("time_limit", garden.settings)}
    page = report(replace(garden, **stopped, bound=None, table=None, history=None))
    assert "Nothing is proved" in page.inner_text("#what-was-proved")
    assert "optimal" not in page.inner_text("body").replace("not proven optimal", "")
    assert "need the data" in page.inner_text("#variables")


def test_names_stay_text_and_fit_their_boxes(report, awkward):
    page = report(replace(awkward, data=awkward.data | {"source": "<b>&amp;.csv"}))
    assert page.locator("script, img, b").count() == 0
    assert page.title().endswith("<b>&amp;.csv")
    for name in AWKWARD:
        assert f"P({shown(name)})" in card(page, shown(name)).text_content()
    # Larger letters stand for any font that is wider than ours.
    for font in ("13px sans-serif", "bold 17px monospace"):
        overhangs = page.evaluate(OVERHANGS, font)
        assert len(overhangs) >= len(AWKWARD) and max(overhangs) < 0
