import io

import pandas as pd

from imsetlp.report.tables import Column, TextTable, csv_bytes

COLUMNS = [Column("name"), Column("mean", ",.1f", "gap"), Column("worst", ".0f", "gap")]
TABLE = TextTable(COLUMNS, [("a_b|$\a", -1234.5, 7), ("c", None, float("nan"))], blank="-")


def test_text_aligns_numbers_to_the_right():
    assert TABLE.text().splitlines() == [
        "name       mean gap  worst gap",
        r"a_b|$\x07  -1,234.5          7",
        "c                 -          -",
    ]


def test_names_stay_text_in_markdown_and_latex():
    assert TABLE.markdown().splitlines()[2].startswith(r"| a\_b\|\$\\x07 | -1,234.5 |")
    latex = TABLE.latex()
    assert r"a\_b\textbar{}\$\textbackslash{}x07 & $-$1,234.5" in latex
    assert r"\multicolumn{2}{c}{gap}" in latex and r"\cmidrule(lr){2-3}" in latex


def test_csv_keeps_every_digit_and_defuses_formulas():
    frame = pd.DataFrame(
        {"name": ["=1+1", None], "value": [0.123456789125, 2.0], "more": [{"a": 1}, None]}
    )
    again = pd.read_csv(io.BytesIO(csv_bytes(frame)))
    assert again.iloc[0].tolist() == [" =1+1", 0.123456789125, '{"a": 1}']
