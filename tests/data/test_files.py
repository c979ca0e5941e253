import bz2
import csv
import gzip
import io
import lzma
import random
import zipfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from imsetlp.data import read_table
from imsetlp.data.files import decoded
from tests.data.tables import contents, refusal, states

CLEAN = "city,dose,grade\nZürich,1.5,2\nNone,0.25,10\nSão Paulo,-3.75,2\nNone,2,1\n"
LINES = CLEAN.splitlines()
EXPECTED = {
    "city": (("None", "São Paulo", "Zürich"), ["Zürich", "None", "São Paulo", "None"]),
    "dose": (None, [1.5, 0.25, -3.75, 2.0]),
    "grade": (("1", "2", "10"), ["2", "10", "2", "1"]),
}
FRAME = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "decimal commas under a title": "Studie 7\n\n" + GERMAN,
    "delimiter hint": "sep=;\n" + GERMAN,
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Trial 7\n\n" + CLEAN,
    "title with a comma": "Trial 7, spring\n\n" + CLEAN,
    "blank row under the header": CLEAN.replace("grade\n", "grade\n\n"),
    "padded title": "Trial 7,,\n,,\n" + CLEAN,
    "blank rows": "\n" + "\n\n,,\n  \n".join(LINES) + "\n,,\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "rows end in a delimiter": LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",\n",
    "one row ends in a delimiter": CLEAN.replace(",10\n", ",10,\n"),
    "header ends in a delimiter": CLEAN.replace("grade", "grade,"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.set_axis(list("1234")).to_csv(quoting=csv.QUOTE_NONNUMERIC),
    "R's write.table": FRAME.set_axis(list("1234")).to_csv(
        sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC
    ),
    "R's write.table, with row names": FRAME.set_axis(["w", "x, y", "y z", "z"]).to_csv(
        sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC
    ),
    "R's write.table, with tabs": FRAME.set_axis(list("wxyz")).to_csv(sep="\t", index_label=False),
    "aligned by spaces": FRAME.to_csv(sep=" ", index=False).replace("\n", "  \r\n "),
    "R table": FRAME.set_axis(list("1234")).to_csv(index_label=False),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_give_the_clean_table(saved, form):
    assert contents(read_table(saved(SAVED_FORMS[form]))) == EXPECTED


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(saved, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert contents(read_table(saved(packed, f"data.csv.{suffix}"))) == EXPECTED
    assert "cannot read" in refusal(saved(packed[:-12], f"data.csv.{suffix}"))


def test_zip(tmp_path):
    path = tmp_path / "data.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data.csv", CLEAN)
    assert contents(read_table(path)) == EXPECTED
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", CLEAN)
    assert "2 files" in refusal(path)


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    table = read_table("-")
    assert (contents(table), table.source) == (EXPECTED, "standard input")


def test_other_libraries_and_parquet(tmp_path):
    FRAME.to_parquet(tmp_path / "data.parquet")
    for data in (FRAME, pl.from_pandas(FRAME), pa.table(FRAME), tmp_path / "data.parquet"):
        assert contents(read_table(data)) == EXPECTED


def test_a_polars_enum_declares_states_and_a_categorical_only_its_own():
    columns = {"a": ["x", "y"], "b": ["u", "v"], "c": ["p", "p"]}
    schema = {"a": pl.Categorical, "b": pl.Categorical, "c": pl.Enum(["p", "q"])}
    expected = {"a": ("x", "y"), "b": ("u", "v"), "c": ("p", "q")}
    assert states(pl.DataFrame(columns, schema)) == expected


def test_workbook(tmp_path):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["hello"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="Trial", startrow=2)
        book.sheets["Trial"]["A1"] = "Trial 7"
    assert contents(read_table(path, sheet="Trial")) == EXPECTED
    assert contents(read_table(path, sheet=2)) == EXPECTED
    assert contents(read_table(path)) == EXPECTED
    assert "'Notes', 'Trial'" in refusal(path, sheet="Other")
    with pd.ExcelWriter(path, mode="a") as book:
        FRAME.to_excel(book, sheet_name="Second")
    assert "'Trial', 'Second' with --sheet" in refusal(path)


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet"])
def test_a_damaged_binary_file(saved, name):
    assert "cannot read" in refusal(saved(CLEAN, name))


def test_gobnilp_arities_declare_states(saved):
    table = read_table(saved("# comment\nB A\n3 2\n0  1 \n1 0\n", "data.dat"))
    assert contents(table) == {"A": (("0", "1"), ["1", "0"]), "B": (("0", "1", "2"), ["0", "1"])}
    plain = saved("A B\n1 1\n0 1\n1 0\n", "data.dat")
    assert "arity 1, but holds 2 labels" in refusal(plain)
    assert read_table(plain, delimiter="space").rows == read_table(plain, skip_rows=0).rows == 3


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("2 3\nyes hot\nno cold\n", {"A": ("no", "yes"), "B": ("(unseen 1)", "cold", "hot")}),
        ("2 3\n1 3\n2 1\n", {"A": ("1", "2"), "B": ("1", "2", "3")}),
        ("2 2\n10 -1\n20 1\n", {"A": ("10", "20"), "B": ("-1", "1")}),
        ("0.5 1.25\n-0.25 2.5\n", {"A": None, "B": None}),
        ("3 4\n-0.25 2.5\n", {"A": None, "B": None}),
    ],
)
def test_gobnilp_files_may_hold_any_labels_or_measurements(saved, rows, expected):
    table = read_table(saved(f"A B\n{rows}", "data.dat"))
    assert ({n: found for n, (found, _) in contents(table).items()}, table.rows) == (expected, 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n1,2\n1,2,3\n", "line 3 has 2 cells"),
        ("a,b\n1,2\n\n1,2,3\n1,2\n", "line 4 has 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2 has 3 cells"),
        ("a,b,c\n1,2\n4,5\n", "line 2 has 2 cells"),
        ('a,b\n"x,y",1\nz\nz,1\n', "line 3 has 1 cell"),
        ('a,b\nx,1\n"y,2\nz,1\n', "line 3 opens a quote"),
        ("a,b,a\n1,2,3\n", "'a' is used for 2"),
        ("a,,c\n1,2,3\n", "no name"),
        ("0,1,1\n1,0,1\n", "--header none"),
        ("1.5,2.5\n0.1,0.7\n", "--header none"),
        ("1.5,NA,2.5\n0.1,0.3,0.7\n", "--header none"),
        ("yes,low\nno,low\nyes,high\n", "--header none"),
        ("Title\n\na\nx\ny\n", "--header"),
        ("a;b;c\n1;2\n1;2;3;4\n", "--delimiter"),
        ("Trial, spring\n\na,b\nx,u\nx,v\n", "may be a title"),
        ("a\nx,y\nu,v\nx,v\n", "looks like data"),
        ("w, kg;h, cm\n1,5;2,5\n0,5;3,5\n", "--delimiter"),
        ('a,b\n"1,234",x\n"2,500",y\n', "--decimal"),
        ("a,b\nx\0y,1\n", "null characters"),
    ],
)
def test_bad_files_are_refused_whatever_is_said_of_missing_values(saved, text, words):
    path = saved(text)
    message = refusal(path, missing="drop")
    assert message.startswith(f"{path}: ")
    assert words in message


def test_spaces_before_quotes_and_long_identifiers(saved):
    path = saved('a, b, c\n1, "x, y", 12345678901234567890123\n2, "z", 12345678901234567890124\n')
    found = states(path)
    assert (found["b"], len(found["c"])) == (("x, y", "z"), 2)


def test_no_such_file(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.csv")
    assert "cannot read" in refusal(tmp_path)


def test_names_aligned_by_tabs_over_rows_aligned_by_spaces(saved):
    path = saved('a\tb\tc\td\n1   2  3\t"x y"\n1   3  3\t"z"\n')
    assert states(path) == {"a": ("1",), "b": ("2", "3"), "c": ("3",), "d": ("x y", "z")}


def test_header(saved):
    assert states(saved("x,u\ny,u\n"), header=False) == {"0": ("x", "y"), "1": ("u",)}
    assert states(saved("x,u\nx,u\n"), header=True) == {"x": ("x",), "u": ("u",)}
    assert states(saved("my,title\na,b\nx,u\n"), header=2) == {"a": ("x",), "b": ("u",)}
    assert states(saved("0,1\n1,1\n0,1\n")) == {"0": ("0", "1"), "1": ("1",)}


def test_one_column(saved):
    assert states(saved("blood pressure\nvery high\nlow\n")) == {
        "blood pressure": ("low", "very high")
    }
    assert "missing" in refusal(saved('a\nx\n""\ny\n'))


def test_decimal_mark_settles_grouped_numbers(saved):
    path = saved('a\n"1,234"\n"2,500"\n')
    assert contents(read_table(path, "continuous", decimal="."))["a"][1] == [1234, 2500]
    assert contents(read_table(path, "continuous", decimal=","))["a"][1] == [1.234, 2.5]
    german = saved("a;b\n1.234,5;x\n2,25;y\n")
    assert contents(read_table(saved("a;b\n1.5;2,5\n", "both.csv")))["a"][1] == [1.5]
    assert contents(read_table(german))["a"][1] == [1234.5, 2.25]


@pytest.mark.parametrize(
    "labels", ["é a", "À É Î", "ä ö ü ß", "° µ ½", "≤5 ≥7", "是 否", "да нет", "😀 😢", "+ ++ ??"]
)
@pytest.mark.parametrize("repeats", [1, 300])
def test_short_labels_in_utf8_keep_their_spelling(saved, labels, repeats):
    text = "p,q\n" + "".join(f"{label},{label}\n" for label in labels.split()) * repeats
    assert set(states(saved(text))["p"]) == set(labels.split())


@pytest.mark.parametrize("seed", range(20))
def test_valid_utf8_is_never_read_as_anything_else(seed):
    chance = random.Random(seed)
    letters = "變數是否да±½©éÃ😀\x1b\x7f<>&$\u200b\u0301aZ"
    for _ in range(30):
        label = "".join(chance.choices(letters, k=chance.randint(1, 8)))
        text = chance.choice(["{}", "a,b\n{},1\n", '<node id="{}"/>']).format(label)
        text *= chance.choice([1, 400])
        assert decoded(text.encode(), None) == text


@pytest.mark.parametrize(
    "labels", ["élevé très", "não médio", "año sí", "± °C", "£10 18–25", "låg Tromsø", "„groß“ x"]
)
def test_western_labels_keep_their_spelling(saved, labels):
    text = "p,q\n" + "".join(f"{label},1\n" for label in labels.split())
    assert set(states(saved(text.encode("cp1252")))["p"]) == set(labels.split())


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [("cp1251", "высокий низкий"), ("cp932", "男性 女性"), ("gbk", "北京 性别")],
)
def test_other_scripts_need_their_code_page_named(saved, encoding, labels):
    rows = "".join(f"{label},1\n" for label in labels.split())
    path = saved(("a,b\n" + rows * 20).encode(encoding))
    assert "--encoding" in refusal(path)
    assert set(states(path, encoding=encoding)["a"]) == set(labels.split())


def test_encoding_overrules(saved):
    path = saved("ответ\nда\nнет\n".encode("cp1251"))
    assert states(path, encoding="cp1251") == {"ответ": ("да", "нет")}
    assert "not in utf-8" in refusal(path, encoding="utf-8")


def test_limits(saved, monkeypatch):
    assert "10,001 columns" in refusal(
        saved(",".join("a" * 10_001) + "\n" + ",".join("1" * 10_001))
    )
    assert "10,001 states" in refusal({"a": range(10_001)}, discrete="a")
    monkeypatch.setattr("imsetlp.data.table.MOST_BYTES", 1000)
    assert "1,000 bytes" in refusal(saved(gzip.compress(CLEAN.encode() * 100), "data.csv.gz"))


@pytest.mark.parametrize("seed", range(60))
def test_a_frame_and_its_file_give_the_same_table(saved, seed):
    chance = random.Random(seed)
    pools = [
        ["None", "low", "very high"],
        ["a,b", 'say "hi"', "two\nlines", "it's", "x;y", "=1+1"],
        [True, False],
        [-2, 0, 7, 10**12],
        [1.0, 2.0, 3.0],
        [0.5, -1.25, 3e-7],
    ]
    rows, width = chance.randint(1, 40), chance.randint(2, 6)
    frame = pd.DataFrame(
        {f"v{place}": chance.choices(chance.choice(pools), k=rows) for place in range(width)}
    )
    delimiter = chance.choice(",;\t")
    path = saved(frame.to_csv(index=False, sep=delimiter))
    assert contents(read_table(path)) == contents(read_table(frame))


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("name", ["city", "dose", "grade"])
def test_a_name_may_span_lines_as_in_a_wrapped_cell(saved, name, delimiter):
    frame = FRAME.rename(columns={name: f"{name}\n(as given)"})
    path = saved(frame.to_csv(index=False, sep=delimiter))
    assert contents(read_table(path)) == contents(read_table(frame))


def test_a_name_that_spans_lines_is_not_taken_for_a_title(saved):
    path = saved('"rain\ntoday",wet\nhail,icy\nno,dry\nno,dry\n')
    assert states(path) == {"rain\ntoday": ("hail", "no"), "wet": ("dry", "icy")}
