"""Graphs from every source."""

import json
import random
import subprocess
import sys
from itertools import combinations, product

import networkx as nx
import pandas as pd
import pyagrum
import pytest
from causallearn.graph.Dag import Dag
from causallearn.graph.GraphNode import GraphNode
from pgmpy.base import PDAG

from imsetlp import DAG, BDeu, InputError, essential_graph, fit, learn, markov_equivalent
from imsetlp.interop import from_networkx, model_string, read_graph, to_networkx, to_pgmpy
from imsetlp.interop.partial import NoExtensionError, extension_of
from imsetlp.interop.tables import with_isolated
from imsetlp.report.graph_files import edge_list, graphml
from imsetlp.report.sketch import sketch_of
from tests.enumeration import all_dags, named, random_parents
from tests.problems import random_table


def immoralities(arrows, adjacent):
    return {
        (frozenset((a, b)), head)
        for (a, head), (b, other) in combinations(arrows, 2)
        if head == other and frozenset((a, b)) not in adjacent
    }


def test_an_extension_is_found_exactly_when_there_is_one():
    pairs, by_skeleton = list(combinations("ABCD", 2)), {}
    for dag in (DAG(named(dag)) for dag in all_dags(4)):
        by_skeleton.setdefault(frozenset(map(frozenset, dag.arrows)), []).append(dag)
    for marks in product(" ><-", repeat=len(pairs)):
        marked = list(zip(pairs, marks, strict=True))
        arrows = {pair if mark == ">" else pair[::-1] for pair, mark in marked if mark in "><"}
        edges = [pair for pair, mark in marked if mark == "-"]
        adjacent = frozenset(map(frozenset, [*arrows, *edges]))
        extensions = [
            dag
            for dag in by_skeleton[adjacent]
            if arrows <= set(dag.arrows)
            and immoralities(dag.arrows, adjacent) == immoralities(arrows, adjacent)
        ]
        if extensions:
            assert extension_of("ABCD", arrows, edges) in extensions
        else:
            with pytest.raises(NoExtensionError):
                extension_of("ABCD", arrows, edges)


@pytest.mark.parametrize("seed", range(10))
def test_a_graph_comes_back_from_each_form(seed):
    dag = DAG(random_parents(random.Random(seed), 12, 0.2) | {"alone": []})
    assert from_networkx(to_networkx(dag)) == read_graph(model_string(dag)) == dag
    assert markov_equivalent(read_graph(essential_graph(dag)), dag)
    assert markov_equivalent(read_graph(to_pgmpy(dag).to_pdag()), dag)


def test_pyagrum_s_essential_graph_is_extended():
    net = pyagrum.fastBN("a->b->c<-d;e")
    assert read_graph(net) == read_graph("[a][b|a][c|b:d][d][e]")
    assert markov_equivalent(read_graph(pyagrum.EssentialGraph(net)), read_graph(net))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([("a", "b")]), "no directions"),
        (nx.DiGraph([("a", "b"), ("b", "a")]), "cycle"),
        (nx.DiGraph([(1, "1")]), "same name"),
        (PDAG([], [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")]), "cannot be directed"),
        (pyagrum.fastUndiGraph("0-1"), "holds no directed graph"),
    ],
)
def test_an_object_with_no_dag_is_refused(graph, message):
    with pytest.raises(InputError, match=message):
        read_graph(graph)


@pytest.mark.parametrize("name", ["a:b", "a|b", "[a", "a]"])
def test_a_model_string_refuses_its_own_punctuation(name):
    with pytest.raises(InputError, match="cannot hold the name"):
        model_string({name: []})


@pytest.mark.parametrize(("suffix", "write"), [("csv", edge_list), ("graphml", graphml)])
def test_a_result_s_graph_file_gives_its_dag(suffix, write, tmp_path):
    names = ['say "a", b', "<b>&", "=1+1", "two\nlines", "變數", "NA", "007"]
    for seed in range(5):
        result = learn(random_table(seed, 7).set_axis(names, axis=1))
        (path := tmp_path / f"graph.{suffix}").write_bytes(write(sketch_of(result.record())))
        assert read_graph(path) == result.dag


def test_other_programs_files_are_read(tmp_path):
    chain = read_graph("[a][b|a][c|b]")
    nx.write_graphml(to_networkx(chain), tmp_path / "g.graphml")
    assert read_graph(tmp_path / "g.graphml") == chain
    for rows in (
        "from,to,kind\na,b,open\nc,b,open",
        "from,to,kind\na, b, open\nc, b, open",
        '"","from","to"\n1,a,b\n2,b,c\n3,c,b',
    ):
        (tmp_path / "g.csv").write_text(rows)
        assert markov_equivalent(read_graph(tmp_path / "g.csv"), chain)
    cpds = {name: {"parents": list(parents)} for name, parents in chain.parents.items()}
    (tmp_path / "g.json").write_text(json.dumps({"cpds": cpds}))
    assert read_graph(tmp_path / "g.json") == chain


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "a,b,c\n1,0,1", 'the columns "from" and "to"'),
        ("g.csv", "a,b\n1,0.3\n0.3,1", "only 0 and 1, not '0.3'"),
        ("g.csv", ",a,b\nx,0,1\nb,0,0", "other names"),
        ("g.csv", "from,to,strength\na,b,1\nb,a,1", 'no "direction"'),
        ("g.csv", "from,to,strength,direction\na,b,-3,1", "from 0 to 1"),
        ("g.txt", "Graph Nodes:\na;b\n\nGraph Edges:\n1. a o-> b", "an unknown end"),
        ("g.txt", "Graph Nodes:\na;b\n\nGraph Edges:\n1. a --> c", "'c', which is not a node"),
        ("g.csv", "from,to\n,a", 'a name under "from"'),
        ("g.csv", "from,to\na,a", "cycle"),
        ("g.graphml", "<graphml", "not well-formed XML"),
        ("g.graphml", "<graphml><graph edgedefault='undirected'/></graphml>", "no directed"),
        ("g.dot", "digraph { a -> b }", r"\.csv or \.graphml"),
    ],
)
def test_a_bad_file_is_named(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_graph(tmp_path / name)


COLLIDER = read_graph("[wet grass|rain:tap][rain][tap][far]")
STRENGTHS = """"","from","to","strength","direction"
"1","rain","wet grass",1,0.9
"2","wet grass","rain",1,0.1
"3","tap","wet grass",0.8,0.6
"4","wet grass","tap",0.8,0.4
"5","rain","tap",0.2,1
"6","far","tap",0,0
"""
IGRAPH = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="v_name" for="node" attr.name="name" attr.type="string"/><graph edgedefault="directed">
<node id="n0"><data key="v_name">wet grass</data></node>
<node id="n1"><data key="v_name">rain</data></node>
<node id="n2"><data key="v_name">tap</data></node><node id="n3"><data key="v_name">far</data></node>
<edge source="n1" target="n0"/><edge source="n2" target="n0"/></graph></graphml>
"""
TETRAD = """Graph Nodes:
rain;tap;wet grass;far

Graph Edges:
1. rain --> wet grass dd nl
2. wet grass <-- tap [wet grass <-- tap]:0.9000;[no edge]:0.1000;
3. far ... tap [no edge]:0.9000;

Graph Attributes:
Score: -12.5
"""
FILES = {
    "arcs.csv": '"","from","to"\n"1","rain","wet grass"\n"2","tap","wet grass"\n',
    "arcs.txt": '"from" "to"\n"1" "rain" "wet grass"\n"2" "tap" "wet grass"\n',
    "gephi.tsv": "My garden\n\nSource\tTarget\nrain\twet grass\ntap\twet grass\n",
    "arc_strength.csv": "from,to,strength\nrain,wet grass,-88.3\ntap,wet grass,1e-9\n",
    "boot_strength.csv": STRENGTHS,
    "boot_strength2.csv": STRENGTHS.replace(",", ";").replace(".", ","),
    "titled.csv": "Garden,,\nrain,tap,wet grass,far\n0,0,1,0\n0,0,1,0\n0,0,0,0\n0,0,0,0\n",
    "benchpress.csv": "rain,tap,wet grass,far\n0,0,1,0\n0,0,1,0\n0,0,0,0\n0,0,0,0\n",
    "amat.txt": '"tap" "wet grass" "rain"\n"rain" 0 1 0\n"tap" 0 1 0\n"wet grass" 0 0 0\n',
    "igraph.graphml": IGRAPH,
    "tetrad.txt": TETRAD,
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_each_program_s_file_gives_the_same_graph(name, encoding, tmp_path):
    (tmp_path / name).write_text(FILES[name], encoding, newline="\r\n")
    dag = with_isolated(read_graph(tmp_path / name), COLLIDER.names)
    assert dag.arrows == COLLIDER.arrows
    assert ("far" in dag.names) == (name != "amat.txt")  # A matrix lists all its variables.


def test_edges_and_matrices_in_python():
    graph = to_networkx(COLLIDER)
    matrix, edges = nx.to_pandas_adjacency(graph), nx.to_pandas_edgelist(graph)
    assert read_graph(matrix) == read_graph(matrix.astype(bool).iloc[::-1]) == COLLIDER
    for given in (list(graph.edges), set(graph.edges), graph.edges, edges, edges.values.tolist()):
        assert with_isolated(read_graph(given), COLLIDER.names) == COLLIDER
    assert with_isolated(read_graph([]), "ab") == read_graph("[a][b]")
    with pytest.raises(InputError, match=r"holds \(tail, head\) pairs, not 'ab'"):
        read_graph(["ab", "bc"])
    with pytest.raises(InputError, match='the columns "from" and "to"'):
        read_graph(pd.DataFrame({"a": [1, 0, 1]}))


def test_causal_learn_s_dag_and_its_text(tmp_path):
    node = {name: GraphNode(name) for name in COLLIDER.names}
    graph = Dag(list(node.values()))
    for tail, head in COLLIDER.arrows:
        graph.add_directed_edge(node[tail], node[head])
    (tmp_path / "graph.txt").write_text(str(graph))
    assert read_graph(graph) == read_graph(tmp_path / "graph.txt") == COLLIDER


def test_fit_takes_any_source_and_a_saved_result_s_prior(tmp_path):
    frame = random_table(1, 4)
    result = learn(frame, score=BDeu(7))
    result.save(tmp_path / "result.json")
    assert fit(frame, tmp_path / "result.json").to_dict() == fit(frame, result).to_dict()
    plain = fit(frame, result.dag).to_dict()
    assert plain != fit(frame, result).to_dict()
    for graph in model_string(result), to_networkx(result), to_pgmpy(result):
        assert fit(frame, graph).to_dict() == plain


def test_no_library_is_imported_until_it_is_needed():
    script = (
        "import sys, imsetlp.interop as i; i.read_graph('[a]'), i.to_pgmpy, i.to_pyagrum;"
        "print(*sys.modules.keys() & {'networkx', 'pgmpy', 'pyagrum', 'causallearn'}, end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b""


def test_a_file_that_stands_for_no_dag_says_so_by_its_error(tmp_path):
    (tmp_path / "ring.csv").write_text("from,to\nA,B\nB,C\nC,A\n")
    with pytest.raises(NoExtensionError, match=r"ring\.csv: the graph has a cycle"):
        read_graph(tmp_path / "ring.csv")
