"""Readings that are plainly right are taken and told. Other doubts come in one message."""

import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp.cli import run
from imsetlp.data import read_table
from imsetlp.data.known import read_known
from tests.data.tables import contents, refusal, states
from tests.data.test_reading_options import parsed

ROWS = 240


@pytest.fixture
def patients():
    chance = np.random.default_rng(3)
    return pd.DataFrame(
        {
            "age": chance.integers(25, 80, ROWS),
            "dose": chance.normal(5, 1, ROWS).round(2),
            "grade": chance.integers(0, 3, ROWS),
            "ill": chance.choice(["no", "yes"], ROWS),
        }
    )


def pasted(message):
    """The options that a message offers, as the command line reads them."""
    return parsed(*shlex.split(message.partition(" add: ")[2].partition(" (in Python")[0]))


@pytest.mark.parametrize("accepts", ["any", "discrete"])
def test_what_is_no_variable_is_left_out_and_drops_no_row(patients, accepts):
    extra = patients.assign(
        row=np.random.default_rng(0).permutation(ROWS) + 1,
        PatientId=np.arange(ROWS) * 3 + 500,
        name=[f"Person {row}" for row in range(ROWS)],
        cabin=[f"C{row % 110}" if row < 180 else None for row in range(ROWS)],
        seen=pd.date_range("2020-01-01", periods=ROWS),
        remark=None,
    )
    table = read_table(extra, accepts, discretize=3, missing="drop")
    assert contents(table) == contents(read_table(patients, accepts, discretize=3))
    notes = " ".join(table.reading["notes"])
    assert all(name in notes for name in set(extra) - set(patients))
    assert "name" in read_table(extra, discrete="name").names
    assert pasted(refusal(extra, columns="name,ill"))["drop"] == ["name"]


def test_prices_are_not_taken_for_identifiers():
    prices = [f"${1000 + 37 * row:,}" for row in range(40)]
    assert "numbers with units" in refusal({"price": prices, "b": [0, 1] * 20})


@pytest.mark.parametrize(
    "column", [{"year": range(1900, 1900 + ROWS)}, {"zip_code": [*range(100, 160)] * 4}]
)
def test_whole_numbers_that_may_name_things_are_in_doubt(patients, column):
    assert pasted(refusal(patients.assign(**column)))["drop"] == list(column)


def test_a_table_of_codes_may_have_many_states():
    codes = {"a": [*range(40)] * 3, "b": [0, 1, 2] * 40, "c": [0, 1] * 60}
    assert all(column.numbered for column in read_table(codes).columns)
    assert states(codes | {"d": [0.5, 1.5] * 60})["a"] is None


def test_a_question_mark_among_numbers_is_missing_throughout(saved):
    path = saved("a,b,c\n1.5,x,1\n?,y,2\n2.5,?,1\n3.5,x,NA\n0.5,y,2\n")
    table = read_table(path, missing="drop")
    assert contents(table)["a"][1] == [1.5, 0.5]
    assert "'?' is read as missing" in table.reading["notes"][0]
    assert contents(read_known(path, table.reading).table) == contents(table)
    assert "read as a state of b" in read_table(path, columns="b").reading["notes"][0]


def test_all_doubts_come_at_once_with_options_that_settle_them(patients, saved, capsys):
    messy = patients.astype(object).assign(day=["2024-01-05", "2024-01-06"] * (ROWS // 2))
    messy.loc[40, "dose"], messy.loc[41, "ill"], messy.loc[42, "age"] = "not done", "NA", "NULL"
    messy.loc[43, "grade"] = "?"
    header, rows = messy.to_csv(index=False).split("\n", 1)
    path = saved(f"{header}\nyears,mg,,,\n{rows}")
    message = refusal(path, "discrete")
    assert all(word in message for word in ("'years'", "'not done'", "'NA'", "dates", "--missing"))
    expected = read_table(patients.drop(range(40, 44)), "discrete", discretize=3)
    assert contents(read_table(path, "discrete", **pasted(message))) == contents(expected)
    keywords = eval(f"dict({message.partition('(in Python: ')[2]}")
    assert contents(read_table(path, "discrete", **keywords)) == contents(expected)

    command = ["learn", str(path), "--score", "bdeu", "--max-parents", "1"]
    assert run(command) == 2
    assert run(command + shlex.split(capsys.readouterr().err.splitlines()[-1])) == 0


def test_a_missing_header_hides_no_other_doubt(patients, saved):
    path = saved(patients.drop(columns="ill").to_csv(index=False, header=False) + "31,oops,1\n")
    options = pasted(refusal(path, blanks=True))
    assert (options["header"], options["na"]) == (False, ["oops"])


@pytest.mark.parametrize(
    ("columns", "extra"),
    [
        (["ill", "sex"], ["Are you ill?,Your sex", "QID1,QID2"]),
        (["age", "dose", "ill"], ["years,mg,"]),
        (["dose", "ill"], ["mg,"]),
        (["grade", "code"], ["3,2"]),
    ],
)
def test_rows_between_the_names_and_the_data_are_never_read_silently(
    patients, saved, columns, extra
):
    clean = patients.assign(sex=["f", "m"] * (ROWS // 2), code=[0, 1] * (ROWS // 2))[columns]
    header, rows = clean.to_csv(index=False).split("\n", 1)
    path = saved("\n".join([header, *extra, rows]))
    for data in (path, pd.read_csv(path)):
        assert pasted(refusal(data))["skip_rows"] == len(extra)
        assert contents(read_table(data, skip_rows=len(extra))) == contents(read_table(clean))
    assert read_table(path, skip_rows=0, discrete=columns, blanks=True).rows == ROWS + len(extra)


@pytest.mark.parametrize("last", ["{age},{dose},,", "1,2,,Total", "Source: the clinic,,,"])
def test_totals_and_footnotes_are_never_read_silently(patients, saved, last):
    footer = last.format(age=patients.age.sum(), dose=patients.dose.sum())
    path = saved(f"{patients.to_csv(index=False)}\n{footer}\n,,,\n")
    assert pasted(refusal(path, blanks=True))["skip_last"] == 1
    assert contents(read_table(path, skip_last=1)) == contents(read_table(patients))
    assert read_table(patients, skip_last=2).rows == ROWS - 2


@pytest.mark.parametrize("seed", range(10))
def test_rare_states_in_the_first_row_are_data(seed):
    labels = np.random.default_rng(seed).integers(0, 18, (25, 2))
    assert read_table(np.char.add("s", labels.astype(str))).rows == 25


def test_a_point_beside_small_whole_numbers_may_group_thousands(saved):
    text = "price;day\n" + "987;3\n" * 40 + "1.234;4\n12.500;3\n"
    assert pasted(refusal(saved(text)))["decimal"] == ","
    assert states(saved(text), decimal=",")["price"] == ("987", "1234", "12500")
    for settled in (text + "0.125;3\n", text + "5;2.5\n", text.replace(";", ",")):
        assert 1.234 in contents(read_table(saved(settled)))["price"][1]


def test_a_state_seen_only_in_a_dropped_row_does_not_stop_a_fit(saved):
    path = saved("a,b\nx,u\nx,u\ny,v\ny,v\nz,\n")
    network = imsetlp.fit(path, imsetlp.learn(path, missing="drop"))
    assert network.states["a"] == ("x", "y")


def test_inspect_shows_each_column_and_the_doubts(patients, saved, capsys):
    table = patients.assign(id=range(ROWS))
    table.loc[:2, "ill"] = "N/A"
    assert run(["inspect", str(saved(table.to_csv(index=False)))]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    ages = f"age measurements 0 {table.age.min()} to {table.age.max()}"
    assert {ages, "ill categories 3 2: no, yes", "id left out"} < set(lines)
    assert lines[-1] == "--na N/A"


def test_reading_text_does_not_load_pandas(saved):
    path = saved('a,b,c\n1,"sí",0.5\nNA,no,\n2,no,1.5\n')
    program = (
        "import sys; from imsetlp.data import read_table; "
        "read_table(sys.argv[1], blanks=True); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == 0
