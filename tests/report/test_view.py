from xml.etree import ElementTree

import networkx as nx
import pytest
from matplotlib.image import imread

import imsetlp
from imsetlp.graphs import d_separated
from imsetlp.report.picture import picture_of
from imsetlp.report.sketch import Edge, Sketch, sketch_of
from imsetlp.report.view import View
from tests.report.examples import chain

SVG = "{http://www.w3.org/2000/svg}"


def drawn(path):
    groups = ElementTree.parse(path).findall(f"{SVG}g[@class='variable']")
    return {group.find(f"{SVG}text").text for group in groups}


def test_a_neighbourhood_goes_both_ways_for_so_many_steps():
    sketch = chain("ABCDEFG")
    assert View(around="D").of(sketch).names == tuple("CDE")
    assert View(around=["A", "G"], steps=2).of(sketch).names == tuple("ABCEFG")
    assert View(around="D").of(sketch).edges == (Edge("C", "D"), Edge("D", "E"))


@pytest.mark.parametrize("seed", range(5))
def test_a_blanket_holds_just_what_the_rest_cannot_separate(seed):
    graph = nx.gnp_random_graph(9, 0.3, seed)
    dag = imsetlp.DAG({str(v): [str(u) for u in graph[v] if u < v] for v in graph})
    sketch = Sketch(dag.names, tuple(Edge(*arrow) for arrow in dag.arrows))
    for name in dag.names:
        others = set(dag.names) - {name}
        tied = {v for v in others if not d_separated(dag, [name], [v], others - {v})}
        assert set(View(blanket=name).of(sketch).names) == tied | {name}


def test_a_part_keeps_the_orientations_of_the_whole(garden):
    whole = sketch_of(garden.record())
    part = View(around="sprinkler").of(whole)
    assert Edge("sprinkler", "wet_grass", "compelled") in part.edges
    outlines = {box.name: box.outline for box in picture_of(part).boxes}
    assert outlines["sprinkler"] > outlines["wet_grass"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('rain,"Regen, groß"\nother,x\n', "utf-8"),
        ("name;label;\r\nrain; Regen, groß;\r\n;;\r\n", "utf-8-sig"),
        ("\nrain\tRegen, groß\n", "utf-16"),
    ],
)
def test_labels_come_from_a_file_as_it_was_saved(run, garden, tmp_path, text, encoding):
    garden.save(saved := tmp_path / "a.json")
    (labels := tmp_path / "labels.csv").write_bytes(text.encode(encoding))
    picture = tmp_path / "a.svg"
    assert run("show", saved, "--blanket", "rain", "--labels", labels, "-o", picture)[0] == 0
    assert {"Regen, groß", "sprinkler"} <= drawn(picture)
    assert not {"rain", "post"} & drawn(picture)


def test_graph_files_keep_the_names_beside_the_labels(garden, tmp_path):
    for name in ("a.graphml", "a.dot"):
        garden.save(tmp_path / name, labels={"rain": "<Regen>"})
    assert nx.read_graphml(tmp_path / "a.graphml").nodes["rain"]["label"] == "<Regen>"
    assert '"rain" [label="<Regen>"]' in (tmp_path / "a.dot").read_text()


def test_a_picture_shrinks_to_its_page_and_never_grows(garden, tmp_path):
    garden.save(tmp_path / "a.png", page="50x40")
    garden.save(tmp_path / "a.svg", page="50x40")
    height, width = imread(tmp_path / "a.png").shape[:2]
    assert max(width / 50, height / 40) == pytest.approx(300 / 25.4, rel=0.01)
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert float(root.get("height")) == pytest.approx(height * 96 / 300, abs=1)
    assert picture_of(View(page="a3").of(chain("AB"))).scale == 1


def test_the_flow_follows_the_page():
    long = chain([f"{v}" for v in range(16)])
    upright, wide = (picture_of(View(page=page).of(long)) for page in ("a4", "a4-landscape"))
    assert upright.height > upright.width and wide.width > wide.height


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.svg", {"around": "snow"}, "no variable 'snow'"),
        ("a.svg", {"steps": 2}, "from --around"),
        ("a.svg", {"around": "rain", "steps": 0}, "at least 1"),
        ("a.svg", {"labels": {"Rain": "x"}}, "none of the labels"),
        ("a.svg", {"page": "0x10"}, "must be a3, a4"),
        ("a.json", {"around": "rain"}, "holds the whole network"),
    ],
)
def test_a_view_that_cannot_be_had_is_refused(garden, tmp_path, name, options, message):
    with pytest.raises(imsetlp.InputError, match=message):
        garden.save(tmp_path / name, **options)
    assert not any(tmp_path.iterdir())
