import json

import pytest

from imsetlp import InputError
from imsetlp.knowledge.files import read_knowledge
from imsetlp.knowledge.statements import Knowledge

NAMES = ["age", "sex", "X1", "X2", "X10", "blood pressure", "größe", "a,b", "#kids", "n[1]", "7"]


@pytest.fixture
def read(tmp_path):
    def from_text(text, role=None, encoding="utf-8"):
        (path := tmp_path / "known.txt").write_bytes(text.encode(encoding))
        return read_knowledge(path, NAMES, role)

    return from_text


def arrows(links):
    assert all(link.kind == "->" for link in links)
    return {f"{link.tail}>{link.head}" for link in links}


def test_every_section_of_tetrads_format(read):
    known = read(
        "// A study\n\n/knowledge\naddtemporal\n"
        "3 X10\n1*- age sex\n2  X1\t# soon after\n2 X2\n\n"
        "FORBIDDIRECT\nX1 größe\n#kids 7\n# sex 7\n"
        'requiredirect\n"blood pressure" X2\n'
        "forbiddengroup\n7 größe\nX1*\n"
        'requiredgroup\nage sex\nblood.pressure\n"a,b"\nn[1]\n'
    )
    assert known.tiers == (("age", "sex"), ("X1", "X2"), ("X10",))
    assert arrows(known.forbid) == {
        *("age>sex", "sex>age", "age>X10", "sex>X10", "X1>größe", "#kids>7"),
        *("7>X1", "7>X10", "größe>X1", "größe>X10"),
    }
    assert arrows(known.require) == {
        *("blood pressure>X2", "age>blood pressure", "sex>blood pressure", "a,b>n[1]")
    }


@pytest.mark.parametrize(
    ("text", "forbidden"),
    [
        ("/knowledge\naddtemporal\n\nforbiddirect\n\nrequiredirect", set()),
        ("forbiddirect\nX1* X1*", {"X1>X10", "X10>X1"}),
        ("forbiddirect\nn[* age\nage age", {"n[1]>age"}),
        ("forbiddirect\nage,sex", {"age>sex"}),
        ("addtemporal\n0- age\n1\n2 sex", {"age>sex"}),
        ("addtemporal\n0- age\n1 sex", set()),
        ("tierstructure in time\n0 age\n1* X1 X2", {"X1>age", "X2>age", "X1>X2", "X2>X1"}),
        ('/knowledge comma\nforbiddirect\nblood pressure , "a,b"', {"blood pressure>a,b"}),
    ],
)
def test_what_tetrads_lines_forbid(read, text, forbidden):
    assert arrows(read(text).forbid) == forbidden


@pytest.mark.parametrize(
    "text",
    [
        "from,to\nage,X1\nblood pressure,7\n",
        '"","from","to"\n"1","age","X1"\n"2","blood.pressure","7"\n',
        '"";"from";"to"\r\n"1";"age";"X1"\r\n"2";"blood pressure";"7"\r\n',
        '"from" "to"\n"1" "age" "X1"\n"2" "blood pressure" "7"\n',
        '"","V1","V2"\n"1","age","X1"\n"2","blood pressure","7"\n',
        '"","X1","X2"\n"1","age","X1"\n"2","blood pressure","7"\n',
        "age\tX1\rblood pressure\t7.0",
        "Our list\n\nTo, From ,why\nX1,age,a trial\n\n7,blood pressure,\n",
        "sep=;\nfrom;to;\nage;X1;\nblood pressure;7;\n",
    ],
)
@pytest.mark.parametrize("role", ["require", "forbid"])
def test_tables_as_people_save_them(read, text, role):
    assert read(text, role) == Knowledge(**{role: [("age", "X1"), ("blood pressure", "7")]})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert read("from,to\nage,größe\n", "forbid", encoding) == Knowledge(forbid="age->größe")


@pytest.mark.parametrize("header", ["from,to,type\n", "from,to,list\n", ""])
def test_a_column_of_types(read, header):
    rows = "age,sex,Required\nsex,age,whitelist\nX1,X2,forbidden\nX2,X1,blacklist\nX1,X1,forbid\n"
    assert read(header + rows) == Knowledge(require="age--sex", forbid=["X1->X2", "X2->X1"])


def test_a_list_may_be_empty(read):
    assert not read('"","from","to"\n', "require")


def test_json_reads_back(read):
    known = Knowledge(
        require=["age~>X1", "X1--X2"], tiers=[["age"], ["7"]], roots="sex", max_parents={"X1": 2}
    )
    assert read(json.dumps(known.to_dict(), indent=1)) == known


@pytest.mark.parametrize(
    ("text", "role", "message"),
    [
        ("from,to\nage,sex", None, "line 2: .*--whitelist, --blacklist.*'type'"),
        ("from,to\n\nage,sx", "forbid", "line 3: 'sx' is not a variable; did you mean 'sex'"),
        ("aeg,sx\nage,sex", "forbid", "line 1: 'aeg' is not a variable"),
        ("age,X1\nfrom,to\nage,sex", "forbid", "line 2: 'from' is not a variable"),
        ("from,to\nage,sex,X1", "forbid", "line 2: expected a row"),
        ("from,to\nage,sex\nage", "forbid", "line 3: expected a row"),
        ("from,to\n#N/A,age", "forbid", "line 2: '#N/A' is not a variable"),
        ("from,to\nage,age", "require", "line 2: .*itself"),
        ("X1,X2\nage,sex", "forbid", "line 1 may be a header or an arrow"),
        ("from,to,type\nage,sex,maybe", None, "line 2: the type is 'maybe'"),
        ("from,to,kind\nage,sex,edge", "require", "line 2: the type is 'edge'"),
        ("from,to,type\nage,sex,forbidden", "require", "line 2: .*--knowledge"),
        ("forbiddirect\nage sex", "require", "--knowledge"),
        ("\n \n", "forbid", "empty"),
        ("PK\3\4\0\0\0\x81", "forbid", "not plain text"),
        ("/knowledge\nage sex", None, "line 2: expected one of addtemporal"),
        ("/knowledge\naddtemporal\nage sex", None, "line 3: .*tier's number"),
        ("addtemporal\n1 age\n2 X1 age", None, "line 3: 'age' is in tier 1 already"),
        ("addtemporal 1 age", None, "line 1: addtemporal must stand alone"),
        ("forbiddirect\nage sex\nrequiredirekt\nX1 X2", None, "line 3: expected a section's"),
        ("forbiddirect\nage blood pressure", None, "line 2: .*quotes"),
        ("forbiddirect\nage Y*", None, r"line 2: 'Y\*' matches no variable"),
        ("forbiddengroup\nage sex\nrequiredirect", None, "line 2: the group lacks"),
        ('{"require":\n[}', None, "line 2: it is not JSON"),
        ('{"required": []}', None, "the key 'required'"),
        ('{"roots": ["age"], "roots": ["sex"]}', None, "'roots' 2 times"),
        ('{"roots": ["agee"]}', None, "did you mean 'age'"),
        ('{"tiers": 3}', None, "takes a list"),
    ],
)
def test_errors_name_the_file_and_the_line(read, text, role, message):
    with pytest.raises(InputError, match=f"known.txt: .*{message}"):
        read(text, role)


def test_a_file_that_is_absent(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: cannot read"):
        read_knowledge(tmp_path / "absent.csv", NAMES)
