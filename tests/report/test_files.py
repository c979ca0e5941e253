import csv
import json
import math
import shutil
import subprocess
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import imsetlp
from imsetlp.report.outputs import save_graph
from imsetlp.report.sketch import Edge, Sketch
from tests.report.examples import AWKWARD, GARDEN, chain, learnt

EXTENSIONS = ["json", "csv", "dot", "gv", "graphml", "bif", "svg", "png", "pdf", "html"]


def test_the_edge_list_keeps_kinds_values_and_isolated_variables(tmp_path):
    edges = Edge("A", "B", "open", 0.1), Edge("B", "NA", "knowledge", math.inf)
    save_graph(tmp_path / "a.csv", Sketch(("A", "B", "NA", "alone"), edges, "margin"), {})
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "from,to,kind,margin",
        "A,B,open,0.1",
        "B,NA,knowledge,inf",
        "alone,,isolated,",
    ]
    save_graph(tmp_path / "a.csv", Sketch(("A",), ()), {})
    assert (tmp_path / "a.csv").read_text() == "from,to,kind\nA,,isolated\n"


def test_names_stay_text_in_the_edge_list(tmp_path):
    save_graph(tmp_path / "a.csv", chain((*AWKWARD, "bell\a", "end")), {})
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        tails = [row["from"] for row in csv.DictReader(file)]
    assert tails == [f" {name}" if name[0] == "=" else name for name in (*AWKWARD, "bell\a")]


def test_networkx_reads_the_graphml(full, tmp_path):
    full.save(tmp_path / "a.graphml")
    graph = nx.read_graphml(tmp_path / "a.graphml")
    essential = full.essential_graph
    both_ways = {*essential.edges, *(edge[::-1] for edge in essential.edges)}
    assert both_ways and tuple(graph) == full.dag.names
    assert set(graph.edges) == {*essential.arrows, *both_ways}
    assert imsetlp.interop.read_graph(tmp_path / "a.graphml") == full.dag
    assert graph.edges[full.dag.arrows[0]] == {"kind": "knowledge", "margin": math.inf}
    save_graph(tmp_path / "a.graphml", chain((*AWKWARD, "a\tb\rc", "bell\a")), {})
    assert tuple(nx.read_graphml(tmp_path / "a.graphml")) == (*AWKWARD, "a\tb\rc", r"bell\x07")
    with pytest.raises(imsetlp.InputError, match="control character"):
        save_graph(tmp_path / "a.graphml", chain(("\a", r"\x07")), {})


def test_dot_quotes_names_and_marks_open_edges(tmp_path):
    names = ('a"\\', "b\n&", "alone")
    save_graph(tmp_path / "a.gv", Sketch(names, (Edge(*names[:2], "open"),)), {})
    lines = (tmp_path / "a.gv").read_text().splitlines()
    assert lines[4:6] == [r'  "b\n&" [label="b\n&amp;"];', '  "alone";']
    assert lines[6].startswith(r'  "a\"\\" -> "b\n&" [kind="open"')
    assert 'dir="none"' in lines[6]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_each_name(tmp_path):
    save_graph(tmp_path / "a.dot", chain((*AWKWARD, "%1", "two\\nlines", "bell\a")), {})
    graph = json.loads(subprocess.check_output(["dot", "-Tjson", tmp_path / "a.dot"]))
    drawn = [[op["text"] for op in node["_ldraw_"] if "text" in op] for node in graph["objects"]]
    assert ["\n".join(lines) for lines in drawn] == [*AWKWARD, "%1", "two\\nlines", r"bell\x07"]
    assert len(graph["edges"]) == len(drawn) - 1


def test_pyagrum_reads_the_bif(garden, tmp_path):
    import pyagrum

    garden.save(tmp_path / "a.bif")
    theirs, ours = pyagrum.loadBN(str(tmp_path / "a.bif")), garden.fit(GARDEN)
    assert theirs.names() == set(garden.parents)
    for (*given, state), p in ours.table("wet_grass")["probability"].items():
        place = dict(zip(garden.parents["wet_grass"], given, strict=True)) | {"wet_grass": state}
        assert theirs.cpt("wet_grass")[place] == pytest.approx(p, abs=1e-6)


def test_bif_refuses_what_it_cannot_hold(awkward, tmp_path):
    with pytest.raises(imsetlp.InputError, match="continuous"):
        learnt({"x": np.linspace(0, 1, 30)}).save(tmp_path / "a.bif")
    assert not any(tmp_path.iterdir())
    awkward.save(tmp_path / "a.bif", rename=True)
    assert len(imsetlp.read_bif(tmp_path / "a.bif").dag.arrows) == len(awkward.dag.arrows)


def test_bif_needs_the_table(garden, tmp_path):
    garden.save(tmp_path / "own.bif")
    bare = replace(garden, table=None)
    with pytest.raises(imsetlp.InputError, match="--data"):
        bare.save(tmp_path / "given.bif")
    bare.save(tmp_path / "given.bif", data=GARDEN)
    assert (tmp_path / "given.bif").read_text() == (tmp_path / "own.bif").read_text()
    with pytest.raises(imsetlp.InputError, match="no column"):
        bare.save(tmp_path / "a.html", data={"other": ["a", "b"]})
    with pytest.raises(imsetlp.InputError, match="only the report and network files"):
        bare.save(tmp_path / "a.svg", data=GARDEN)


@pytest.mark.parametrize("name", ["a.JSON", "a"])
def test_a_name_with_no_extension_gets_json(garden, tmp_path, name):
    garden.save(tmp_path / name)
    assert (tmp_path / name).read_text() == f"{garden.to_json()}\n"


@pytest.mark.parametrize("name", ["a.xlsx", "a.txt", "a.svg.bak"])
def test_a_file_of_an_unknown_kind_is_left_alone(garden, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(imsetlp.InputError, match=r"must end in \.json, \.csv"):
        garden.save(tmp_path / name)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_the_input_is_never_replaced(garden, tmp_path, extension):
    source = shutil.copy(GARDEN, tmp_path / "data.csv")
    (output := tmp_path / f"alias.{extension}").symlink_to(source)
    with pytest.raises(imsetlp.InputError, match="replace the input"):
        replace(garden, data=garden.data | {"source": str(source)}).save(output)
    assert source.read_bytes() == GARDEN.read_bytes()


def test_the_given_data_are_never_replaced(garden, tmp_path):
    source = shutil.copy(GARDEN, tmp_path / "data.html")
    with pytest.raises(imsetlp.InputError, match="replace the input"):
        garden.save(source, data=source)


def test_a_graph_alone_has_no_parameters(tmp_path):
    with pytest.raises(imsetlp.InputError, match="cannot be saved as"):
        save_graph(tmp_path / "a.html", chain(("A", "B")), {})
