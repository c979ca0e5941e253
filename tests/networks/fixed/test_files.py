"""Network files, against the real libraries and in the forms that other programs write."""

import numpy as np
import pyagrum
import pytest
from pgmpy import readwrite

from imsetlp import DiscreteNetwork, InputError, read_bif, read_network, write_bif, write_network
from imsetlp.interop import from_pgmpy, from_pyagrum, to_pgmpy, to_pyagrum
from imsetlp.networks.fixed.files import respelling_note
from tests.networks.fitted.examples import joint_table, random_discrete

PGMPY = {"bif": "BIF", "net": "NET", "xdsl": "XDSL", "bifxml": "XMLBIF"}
ODD = [
    *("type", "table1", "data", "lymph node", "mynode", "wet grass", "wet_grass", "Wet_Grass"),
    *("1.5", "-1", "1", "1e5", "<5", ">5", "(0, 5]", "(-5, 0]", "50%", "a//b", "a--b", "a.b"),
    *("größe", "變數", 'say "a"', "<b>&", "two\nlines", "a  b", " ", "a;b{c}|d", "data=1", "\x01"),
]
HEAD = """network n { property "a; b"; }
variable a { type discrete[2] { x, y }; property position = (1, 2); }
variable "b" { type discrete [ 3 ] { "<5", 5 to 9, None }; }  // a comment
probability ( a ) { table 0.25, 0.75; } /* another */
"""


def assert_same(found, network, tolerance=1e-14):
    assert (found.dag, found.states) == (network.dag, network.states)
    for name, parents in network.parents.items():
        axes = [*map(found.parents[name].index, parents), len(parents)]
        np.testing.assert_allclose(
            found.tables[name].transpose(axes), network.tables[name], rtol=0, atol=tolerance
        )


def odd_network(most_parents):
    """Each odd label is a name, a state, a parent, and a state of a parent."""
    random = np.random.default_rng(0)
    parents = {name: ODD[max(0, k - most_parents) : k] for k, name in enumerate(ODD)}
    states = {name: [name, ODD[k - 1]] for k, name in enumerate(ODD)}
    tables = {name: random.dirichlet([0.1] * 2, [2] * len(parents[name])) for name in ODD}
    return DiscreteNetwork(parents, states, tables)


@pytest.mark.parametrize("suffix", PGMPY)
def test_any_names_come_back_and_load_in_pgmpy_and_pyagrum(suffix, tmp_path):
    # pyAgrum takes the parents in XDSL in the opposite order to GeNIe and pgmpy.
    for most_parents in (1, 2):
        network, path = odd_network(most_parents), tmp_path / f"n.{suffix}"
        write_network(network, path, rename=True)
        respelt = read_network(path)
        write_network(network, path)
        assert_same(read_network(path), network)
        if (suffix, most_parents) != ("xdsl", 2):
            assert_same(from_pyagrum(pyagrum.loadBN(str(path))), respelt, 1e-6)
    reader = getattr(readwrite, f"{PGMPY[suffix]}Reader")
    assert_same(from_pgmpy(reader(str(path)).get_model()), respelt)


@pytest.mark.parametrize("suffix", PGMPY)
def test_what_pgmpy_and_pyagrum_write_is_read(suffix, tmp_path):
    random, parents = np.random.default_rng(5), {"a": [], "b": ["a"], "c": ["b", "a"]}
    states = {"a": "xy", "b": "pqr", "c": "stuv"}
    shapes = {name: [len(states[parent]) for parent in parents[name]] for name in parents}
    tables = {name: random.dirichlet([1] * len(states[name]), shapes[name]) for name in parents}
    network, path = DiscreteNetwork(parents, states, tables), tmp_path / f"n.{suffix}"
    pyagrum.saveBN(to_pyagrum(network), str(path))
    assert_same(read_network(path), network, 1e-5)
    getattr(readwrite, f"{PGMPY[suffix]}Writer")(to_pgmpy(network)).write(str(path))
    assert_same(read_network(path), network, 1e-3)


def test_respelling_keeps_the_meaning_and_says_so(tmp_path):
    states = {"wet grass": ["<5", ">5", "-1.5", "(0, 5]", "größe", "7", "type", "a;", "a,"]}
    network = DiscreteNetwork({"wet grass": []}, states, {"wet grass": [1 / 9] * 9})
    write_bif(network, tmp_path / "n.txt", rename=True)
    assert read_bif(tmp_path / "n.txt").states == {
        "wet_grass": ("lt5", "gt5", "minus1.5", "0_5", "grosse", "7", "type_", "a", "a_2")
    }
    assert "will see 'wet grass' as wet_grass, '<5' as lt5" in respelling_note(states, "n.bif")
    assert respelling_note(states, "n.xmlbif") is None
    with pytest.raises(InputError, match=r"must end in one of \.bif, \.net"):
        write_network(network, tmp_path / "n.txt")


@pytest.mark.parametrize(
    "states",
    [
        ["(0-5]", "(5-9]"],
        ["(0,5]", "(5,9]"],
        ["(0, 5]", "(5, 9]"],
        ["a|b (x)", "c//d"],
        ['5"', "a b"],
    ],
)
def test_unquoted_names_and_states_are_read_as_written(states, tmp_path):
    (path := tmp_path / "n.bif").write_text(
        "network unknown {\n}\n"
        + "".join(
            f"variable {name} {{\n  type discrete [ 2 ] {{ {', '.join(states)} }};\n}}\n"
            for name in ("M. Work", "M.", "size (cm)")
        )
        + "probability ( M. Work ) {\n  table 0.5, 0.5;\n}\nprobability ( M. ) { table 1, 0; }\n"
        + "probability ( size (cm) | M., M. Work ) {\n  default 1, 0;\n"
        + f"  ({states[0]}, {states[1]}) 0.25, 0.75;\n}}\n"
    )
    network = read_bif(path)
    assert network.states == dict.fromkeys(("M.", "M. Work", "size (cm)"), tuple(states))
    assert network.parents["size (cm)"] == ("M.", "M. Work")
    assert network.tables["size (cm)"].tolist() == [[[1, 0], [0.25, 0.75]], [[1, 0], [1, 0]]]


NET = """% Saved in Århus
net { node_size = (80 40); HR_Desc = "a; {b}"; }
discrete node b { label = "100% sure"; states = ("no" "yes"); }
node wet a { states = ("<5%" "größer"); }
potential (wet a |) { data = (0.25 0.75); experience = 10; }
potential (b | wet a) { data = ((1 0)  % wet a=<5%
                                (0 1)); }
"""
XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="n"><nodes>
<cpt id="a"><state id="x"/><state id="größer"/><probabilities>0.25 0.75</probabilities></cpt>
<deterministic id="b"><state id="no"/><state id="yes"/><parents>a</parents>
<resultingstates>no yes</resultingstates></deterministic></nodes></smile>
"""
XMLBIF = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
<BIF VERSION="0.3"><NETWORK><NAME>n</NAME>
<VARIABLE TYPE="nature"><NAME> a </NAME><OUTCOME>x</OUTCOME><OUTCOME>größer</OUTCOME></VARIABLE>
<VARIABLE><NAME>b</NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
<DEFINITION><FOR>a</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>b</FOR><GIVEN>a</GIVEN><TABLE>1 0 0 1</TABLE></DEFINITION></NETWORK></BIF>
"""


@pytest.mark.parametrize("text", [NET, XDSL, XMLBIF], ids=["net", "xdsl", "xmlbif"])
def test_the_content_says_which_format_a_file_has(text, tmp_path):
    (path := tmp_path / "n.bif").write_bytes(text.replace("\n", "\r\n").encode("latin-1"))
    network = read_network(path)
    assert network.states[network.parents["b"][0]][1] == "größer"
    assert network.marginal(["b"]).tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NET + "decision d { }", "'decision d', and only discrete chance nodes"),
        (NET.replace("(0 1)", ""), "the table of 'b' needs 4 numbers"),
        (XDSL.replace("deterministic", "noisymax"), "'b' is a noisymax node"),
        (XDSL.replace("no yes", "no maybe"), "sum to 1"),
        (XDSL.replace("</nodes>", "</nodes><dynamic/>"), "dynamic network"),
        (XMLBIF.replace("nature", "decision"), "'a' is a decision node"),
        (XMLBIF.replace("<GIVEN>a", "<GIVEN>z"), "'z' is not declared"),
        (XMLBIF[:-9], "not well-formed XML"),
        ("<html/>", "neither XMLBIF nor XDSL"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_named(text, message, tmp_path):
    (path := tmp_path / "n.net").write_bytes(text.encode("latin-1"))
    with pytest.raises(InputError, match=f"n.net: .*{message}"):
        read_network(path)


def test_probabilities_keep_every_digit(tmp_path):
    network = random_discrete(np.random.default_rng(4), 6)
    for suffix in PGMPY:
        write_network(network, path := tmp_path / f"n.{suffix}")
        np.testing.assert_allclose(
            joint_table(read_network(path)), joint_table(network), rtol=1e-13
        )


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
        ("a,b\n1,2\n", "not a network in BIF"),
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


def test_the_standard_networks_survive_writing(corpus, tmp_path):
    paths = sorted(corpus.glob("networks/*.bif"))
    assert paths
    for network in map(read_bif, paths):
        write_bif(network, tmp_path / "n.bif")
        again = read_bif(tmp_path / "n.bif")
        assert (again.parents, again.states) == (network.parents, network.states)
        for name in network.names:
            np.testing.assert_allclose(again.tables[name], network.tables[name], rtol=1e-14)
