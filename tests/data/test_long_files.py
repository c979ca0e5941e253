"""Files of many blocks of rows, whose later rows differ from the first."""

import csv
import random

import pandas as pd
import pytest

from imsetlp.data import delimited, read_table
from imsetlp.data.cleaning import MISSING_WORDS
from imsetlp.data.sources import Source
from tests.data.tables import contents, refusal

WIDTH = 3
ROWS = 200


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 200)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES_PER_COLUMN", 1)


def long_file(saved, early, late):
    column = (early * ROWS)[: ROWS - 50] + (late * 50)[:50]
    header = ",".join(f"x{place}" for place in range(WIDTH))
    rows = "".join(f"{cell}{',0' * (WIDTH - 1)}\n" for cell in column)
    return saved(f"{header}\n{rows}"), column


@pytest.mark.parametrize(
    ("early", "late"),
    [
        (["low", "high"], ["new", " high", "low"]),
        (["low", "seventh"], ["seventh1", "seventh2", "seventh12"]),
        (["sí", "no"], ["ééééa", "aéééé", "aéééè"]),
        (["disagree", "agree"], ["undecided", "agree"]),
        (["TRUE", "false"], ["true", "FALSE"]),
        (["none", "01"], ["01", "1"]),
        (["word"], ["TRUE"]),
        (["word"], ["inf"]),
        (["disagree", "01"], ["01", "1"]),
        (["01", "2"], ["more", "1"]),
        (["1", "2"], ["0.5", "2"]),
        (["0.5", "2"], ["1", "2"]),
        (["low", "high"], ["", "low"]),
        (["low", "high"], ["x" * 40 + "a", "x" * 40 + "b"]),
        (["NA"], ["0.5", "1"]),
        ([""], ["low", "1"]),
        (["1", "127"], ["128", "-1", "300"]),
        (["1", "2"], ["NA", " NA", "", " ", "2"]),
        (["9007199254740992", "9007199254740993"], ["", "1"]),
    ],
)
def test_late_rows_are_read_as_their_text_is(saved, early, late):
    path, column = long_file(saved, early, late)
    options = {"columns": "x0", "discrete": "x0", "missing": "level"}
    expected = read_table(pd.DataFrame({"x0": column}), **options)
    assert contents(read_table(path, **options)) == contents(expected)


def test_floats_are_exactly_rounded_in_every_block(saved):
    early, late = ["0.1", "0.30000000000000004"], ["9007199254740993.0", "2.2250738585072011e-308"]
    path, column = long_file(saved, early, late)
    assert contents(read_table(path, columns="x0"))["x0"][1] == list(map(float, column))


@pytest.mark.parametrize("row", ["1,0,0,1", "1,0", '"a,b",0', "1"])
def test_a_ragged_row_is_refused_wherever_it_falls(saved, row):
    for line in range(40, 60):
        rows = ["a,b,c"] + ["1,0,", "1,0,0"] * 40
        rows[line - 1] = row
        assert f"line {line} has" in refusal(saved("\n".join(rows)), missing="drop")


def test_a_late_word_among_numbers_is_found(saved):
    path = saved("a,b\n" + "1,2\n" * 200 + "word,2\n")
    assert "'word' (data row 201)" in refusal(path)


def test_long_codes_in_a_later_block_stay_apart(saved):
    path, column = long_file(saved, ["1", "2"], [str(2**64 - 1), str(2**64 - 2)])
    assert contents(read_table(path, discrete="x0"))["x0"][1] == column
    assert "add: --discrete x0" in refusal(path)


@pytest.mark.parametrize("row", ['1,0,"open', '"open,0,0'])
def test_a_late_quote_that_never_closes_is_refused(saved, row):
    path = saved("a,b,c\n" + "1,0,x\n" * 50 + f"{row}\n" + "1,0,x\n" * 3)
    assert "line 52 opens a quote" in refusal(path)


def test_rows_with_delimiters_to_spare_keep_their_places(saved):
    rows = [f"{row}.5,x" + "," * (row % 7 == 0) * (row % 3) for row in range(100)]
    found = contents(read_table(saved("a,b\n" + "\n".join(rows))))
    assert found["a"][1] == [row + 0.5 for row in range(100)]


def test_numbers_with_gaps_are_left_to_the_parser(saved):
    text = "a,b\n" + "NA,0.5\n" * 50 + "0.25,NA\n1.5,\n" * 50
    assert all(cells.numeric for cells in Source(saved(text)).sheet({}, 1).columns)


def test_a_long_row_does_not_make_up_for_a_short_one(saved):
    for line in range(40, 60):
        rows = ["a,b,c"] + ["1,0,0"] * 80
        rows[line - 1 : line + 1] = "1,0,0,", "1,0"
        assert f"line {line + 1} has 2" in refusal(saved("\n".join(rows)), missing="drop")


def test_a_row_of_words_for_missing_counts_and_a_blank_one_does_not(saved):
    table = read_table(saved("a,b\n" + "1,2\n,\nNA,NA\n" * 50), missing="drop")
    assert (table.reading["rows_read"], table.rows) == (100, 50)


@pytest.mark.parametrize("word", MISSING_WORDS)
def test_a_word_for_missing_is_in_doubt_once_a_label_follows(saved, word):
    path, _ = long_file(saved, ["1", word], ["more"])
    assert f"holds {word!r}" in refusal(path, missing="drop")
    assert word in contents(read_table(path, na=[]))["x0"][0]


def test_a_stray_quote_does_not_shift_cells_that_span_lines(saved):
    path, _ = long_file(saved, ['5" pipe', '"two\nlines"', '"a\n\nb"'], ["low"])
    _, column = long_file(lambda text: None, ['5" pipe', "two\nlines", "a\n\nb"], ["low"])
    assert contents(read_table(path))["x0"][1] == column


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_only_accent_may_come_late(saved, encoding, monkeypatch):
    path = saved(("a,b\n" + "no,1\n" * 60_000 + "sí,1\n").encode(encoding))
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 2**16)
    assert contents(read_table(path))["a"][0] == ("no", "sí")


@pytest.mark.parametrize("seed", range(60))
def test_a_file_gives_the_table_of_its_cells_on_any_threads(saved, seed):
    chance = random.Random(seed)
    pools = [
        ["low", "very high indeed", "é", ""],
        ["a,b", 'say "hi"', "two\nlines", "x;y", ""],
        ["0", "1", "NA", ""],
        ["0.5", "2", "-3e2", "NA"],
        ["1", "2", "x"],
    ]
    frame = pd.DataFrame({"kept": ["x"] * 60})
    for place, pool in enumerate(chance.choices(pools, k=3)):
        early = chance.choice([0, 40])
        frame[f"v{place}"] = pool[:1] * early + chance.choices(pool, k=60 - early)
    delimiter, quoting = chance.choice(",;\t"), chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = frame.to_csv(index=False, sep=delimiter, quoting=quoting, lineterminator="\n")
    path = saved(text.replace("\n", chance.choice(["\n", "\r\n", "\r"])))
    options = {"discrete": list(frame), "missing": "level"}
    table = read_table(path, threads=chance.choice([1, 3]), **options)
    assert contents(table) == contents(read_table(frame, **options))
