import base64
import sys
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.image import imread

import imsetlp
from imsetlp.report.layout.crossings import crossings, ordered
from imsetlp.report.layout.layers import layered
from imsetlp.report.outputs import save_graph
from imsetlp.report.picture import picture_of
from imsetlp.report.sketch import Edge, Sketch, sketch_of
from imsetlp.report.svg import svg
from tests.report.examples import AWKWARD, GARDEN, chain, random_sketch

SVG = "{http://www.w3.org/2000/svg}"


def along(curve):
    t = np.linspace(0, 1, 25)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([weights @ curve[k : k + 4] for k in range(0, len(curve) - 1, 3)])


def within(points, box, slack):
    return ((points > box.corner - slack) & (points < box.corner + box.size + slack)).all(axis=-1)


def assert_readable(sketch):
    picture = picture_of(sketch)
    boxes = {box.name: box for box in picture.boxes}
    strokes = [stroke for stroke in picture.strokes if stroke.edge]
    assert tuple(boxes) == sketch.names
    assert {stroke.edge for stroke in strokes} == set(sketch.edges)
    for a, b in combinations(picture.boxes, 2):
        assert ((a.corner + a.size < b.corner) | (b.corner + b.size < a.corner)).any()
    for stroke in strokes:
        assert (stroke.head is not None) == stroke.edge.directed
        ends = stroke.curve[0], stroke.curve[-1] if stroke.head is None else stroke.head[0]
        assert within(ends[0], boxes[stroke.edge.tail], 1.5)
        assert within(ends[1], boxes[stroke.edge.head], 1.5)
    lines = [along(stroke.curve) for stroke in picture.strokes]
    for box in picture.boxes:
        assert not any(within(line, box, -0.1).any() for line in lines)
    everything = np.vstack([*lines, *([b.corner, b.corner + b.size] for b in picture.boxes)])
    assert ((everything > 0) & (everything < (picture.width, picture.height))).all()


@pytest.mark.parametrize(
    ("n", "density"), [(1, 0), (2, 1), (30, 0), (7, 1), (15, 0.4), (40, 0.03), (60, 0.05)]
)
@pytest.mark.parametrize("seed", range(2))
def test_nothing_overlaps_a_box_and_each_edge_joins_its_own(seed, n, density):
    assert_readable(replace(random_sketch(seed, n, density), page=(900, 300) if seed else None))


@pytest.mark.parametrize(("name", "most"), [("alarm", 12), ("hailfinder", 6), ("andes", 600)])
def test_the_standard_networks_are_drawn_with_few_crossings(corpus, name, most):
    dag = imsetlp.read_bif(corpus / "networks" / f"{name}.bif").dag
    edges = tuple(Edge(*arrow) for arrow in dag.arrows)
    graph = layered(Sketch(tuple(dict.fromkeys(sum(dag.arrows, ()))), edges))
    rows = ordered(graph)
    place = {point: k for row in rows for k, point in enumerate(row)}
    counted = sum(
        graph.layer[a] == graph.layer[c] and (place[a] - place[c]) * (place[b] - place[d]) < 0
        for (a, b), (c, d) in combinations(graph.steps, 2)
    )
    assert counted == crossings(rows, graph) <= most


def test_arrows_point_down_and_a_wide_graph_flows_to_the_right(garden):
    for stroke in picture_of(sketch_of(garden.record())).strokes:
        assert stroke.head is None or not stroke.edge or stroke.head[0, 1] > stroke.curve[0, 1]
    names = tuple(f"a long name {v}" for v in range(30))
    hub, *others = picture_of(Sketch(names, tuple(Edge(names[0], v) for v in names[1:]))).boxes
    assert all(box.corner[0] > hub.corner[0] + hub.size[0] for box in others)


def test_each_kind_looks_different_without_colour_and_values_set_widths():
    kinds = ["compelled", "knowledge", "criterion", "open"]
    edges = tuple(Edge("hub", kind, kind, 10.0**k) for k, kind in enumerate(kinds))
    root = ElementTree.fromstring(svg(Sketch(("hub", *kinds), edges, "margin")))
    looks, widths = set(), []
    for kind in kinds:
        group = root.find(f"{SVG}g[@class='edge {kind}']")
        line, head = group.find(f"{SVG}path"), group.find(f"{SVG}polygon")
        filled = None if head is None else head.get("fill") == group.get("stroke")
        looks.add(("stroke-dasharray" in line.attrib, filled))
        widths.append(float(line.get("stroke-width")))
    assert len(looks) == 4
    assert widths == sorted(set(widths))
    captions = {text.text for text in root.findall(f"{SVG}text")}
    assert {"oriented by knowledge", "direction open", "margin 1"} <= captions


def test_a_result_says_what_orients_each_edge(garden, full):
    def kinds(result):
        return {(e.tail, e.head): e.kind for e in sketch_of(result.record()).edges}

    plain = kinds(garden)
    assert {pair for pair in plain if plain[pair] == "compelled"} == {
        *garden.essential_graph.arrows
    }
    assert set(plain.values()) == {"compelled", "open"}
    assert kinds(full)[full.dag.arrows[0]] == "knowledge"
    assert set(kinds(imsetlp.learn(GARDEN, score="k2")).values()) == {"compelled", "criterion"}
    x = np.random.default_rng(0).normal(size=60)
    assert kinds(imsetlp.learn({"x": x, "sign": x > 0}, score="bic")) == {
        ("sign", "x"): "criterion"
    }
    values = {(edge.tail, edge.head): edge.value for edge in sketch_of(full.record()).edges}
    assert [values[arrow] for arrow in full.dag.arrows[:3]] == [np.inf, 3, 9]


def test_names_stay_text_in_svg():
    names = (*AWKWARD, "bell\a", "nul\0", "\ud800")
    groups = ElementTree.fromstring(svg(chain(names)).encode()).findall(
        f"{SVG}g[@class='variable']"
    )
    drawn = ["\n".join(text.text for text in group.findall(f"{SVG}text")) for group in groups]
    assert drawn == [*AWKWARD, r"bell\x07", r"nul\x00", r"\ud800"]


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_plots_whatever_matplotlib_is_set_to(tmp_path, monkeypatch):
    drawn, draw = [], Axes.text
    monkeypatch.setattr(Axes, "text", lambda *a, **k: drawn.append(draw(*a, **k)))
    with matplotlib.rc_context({"text.usetex": True}):
        save_graph(tmp_path / "a.pdf", chain((*AWKWARD, "bell\a", "\U000e0fff")), {})
        assert matplotlib.rcParams["text.usetex"]
    assert not any(text.get_parse_math() or text.get_usetex() for text in drawn)
    texts = {text.get_text() for text in drawn}
    assert {*AWKWARD, "two", "lines", r"bell\x07", r"\U000e0fff"} - texts <= {"two\nlines", "温度"}
    assert texts & {"温度", r"\u6e29\u5ea6"}
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_png_has_the_geometry_of_svg(garden, tmp_path):
    garden.save(tmp_path / "a.png")
    image, picture = imread(tmp_path / "a.png"), picture_of(sketch_of(garden.record()))
    scale = 300 / 96
    assert image.shape[:2] == pytest.approx((scale * picture.height, scale * picture.width), abs=1)
    for box in picture.boxes:
        x, y = (scale * (box.corner + np.array([box.size[0] / 2, 0]))).astype(int)
        assert image[y, x, :3].max() < 0.5


@pytest.mark.parametrize("name", ["a.svg", "a.png", "a.pdf"])
def test_the_same_result_gives_the_same_file(garden, tmp_path, name):
    garden.save(tmp_path / name)
    first = (tmp_path / name).read_bytes()
    garden.save(tmp_path / name)
    assert (tmp_path / name).read_bytes() == first


def test_only_png_and_pdf_need_the_extra(garden, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(imsetlp.InputError, match="add the plot extra"):
        garden.save(tmp_path / "a.PNG")
    garden.save(tmp_path / "a.svg")
    garden.save(tmp_path / "a.html")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.html", "a.svg"]


def test_a_result_draws_itself_in_a_notebook(garden):
    from IPython.core.formatters import DisplayFormatter

    shown, _ = DisplayFormatter().format(garden)
    assert shown["text/plain"] == repr(garden)
    assert len(ElementTree.fromstring(shown["image/svg+xml"]).findall(f"{SVG}g/{SVG}rect")) == 9
    assert "optimal" in shown["text/html"]
    assert base64.b64encode(shown["image/svg+xml"].encode()).decode() in shown["text/html"]
    names = [f"X{v}" for v in range(700)]
    long = imsetlp.DAG({name: names[v - 1 : v] if v else [] for v, name in enumerate(names)})
    assert set(DisplayFormatter().format(replace(garden, dag=long))[0]) == {"text/plain"}


@pytest.mark.parametrize(("n", "parents", "cause"), [(2001, 1, "variables"), (50, 50, "steps")])
def test_a_graph_past_the_limits_is_refused_or_left_out(garden, tmp_path, n, parents, cause):
    names = [f"X{v}" for v in range(n)]
    dag = imsetlp.DAG({name: names[max(v - parents, 0) : v] for v, name in enumerate(names)})
    result = replace(garden, dag=dag, table=None)
    with pytest.raises(imsetlp.InputError, match=f"at most .* {cause}"):
        result.save(tmp_path / "a.svg")
    result.save(tmp_path / "a.html")
    assert "Not drawn" in (tmp_path / "a.html").read_text()
