import re

import pytest

import imsetlp

GOOD = "3\na 2\n-1.0 1 b\n-5.0 0\nb 2\n-2.0 2 a c\n-4.5 0\nc 1\n-3 0\n"


def learn_text(tmp_path, text, **settings):
    path = tmp_path / "scores.jkl"
    path.write_bytes(text.encode())
    return imsetlp.learn(path, **settings)


@pytest.mark.parametrize(
    "text", [GOOD, GOOD.replace("\n", "\r\n"), "\ufeff" + GOOD, " ".join(GOOD.split())]
)
def test_a_score_file_is_solved(tmp_path, text):
    result = learn_text(tmp_path, text)
    assert (result.score, result.parents) == (-8.5, {"a": ["b"], "b": [], "c": []})
    assert "optimal among the listed parent sets" in str(result)


@pytest.mark.parametrize("method", ["dp", "ilp"])
def test_empty_parent_sets_may_be_left_out(tmp_path, method):
    text = "3 a 2 -1 1 b -900 1 c   b 1 -1 1 a   c 2 0 1 a -700 0"
    result = learn_text(tmp_path, text, method=method)
    assert (result.score, result.parents) == (-1601, {"a": ["c"], "b": ["a"], "c": []})


@pytest.mark.parametrize("stop", [{"gap": 1e40}, {"time_limit": 0}])
def test_an_early_stop_keeps_to_the_listed_sets_and_to_a_true_bound(tmp_path, stop):
    text = "3 A 1 -1 1 B   B 2 90 1 A -5 0   Z 2 -1 1 A -1e30 0"
    result = learn_text(tmp_path, text, **stop)
    assert result.parents == {"A": ["B"], "B": [], "Z": ["A"]}
    assert (result.score, result.bound) == (-7, 88)


def test_a_parent_limit_applies(tmp_path):
    assert learn_text(tmp_path, GOOD, max_parents=0).score == -12.5
    with pytest.raises(imsetlp.InputError, match="admits no DAG within the parent limit"):
        learn_text(tmp_path, "2 a 1 -1 1 b b 1 -1 0", max_parents=0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file ends where the number of variables"),
        ("a,b\n1,2\n", "line 1: expected the number of variables"),
        (GOOD[:-5], "line 8: the file ends where a finite score for 'c'"),
        (GOOD[: GOOD.index(" c")], "ends within a parent set of 'b'"),
        (GOOD.replace("-4.5", "nan"), "line 7: expected a finite score for 'b', not 'nan'"),
        (GOOD.replace("-3 0", "-3 -1"), "line 9: expected the size"),
        (GOOD.replace("c 1", "a 1"), "'a' is listed twice"),
        (GOOD + "d 1\n-1 0\n", "line 10: the file goes on"),
        (GOOD.replace("1 b", "1 z"), "does not list"),
        (GOOD.replace("1 b", "1 a"), "holds the variable itself"),
        (GOOD.replace("a c", "c c"), "holds a parent twice"),
        ("1 a 0", "admits no DAG"),
        ("2 a 1 -1 1 b b 1 -1 1 a", "admits no DAG: each of 'a', 'b'"),
    ],
)
def test_a_bad_file_is_refused_with_its_name(tmp_path, text, cause):
    with pytest.raises(imsetlp.InputError, match=cause) as error:
        learn_text(tmp_path, text)
    assert "scores.jkl" in str(error.value)


def test_a_criterion_does_not_apply(tmp_path):
    with pytest.raises(imsetlp.InputError, match="--score"):
        learn_text(tmp_path, GOOD, score="bic")


@pytest.mark.parametrize("name", ["scores.jkl", "asia.scores", "asia.txt", "asia"])
def test_comments_and_other_extensions(tmp_path, name):
    text = "#Degree 2\n\n# Method: any\n" + GOOD.replace("b 2", "# b is next\nb 2") + "# End\n"
    (tmp_path / name).write_text(text, newline="\r")
    assert imsetlp.learn(tmp_path / name).score == -8.5
    (tmp_path / name).write_text(text.replace("-4.5", "x"))
    with pytest.raises(imsetlp.InputError, match="line 11: expected a finite score"):
        imsetlp.learn(tmp_path / name)


def test_the_names_in_files_of_version_0_3(tmp_path):
    encoded = "2\nwet%20grass 1\n-1 1 %23b\n%23b 1\n-1 0\n#imsetlp-percent-encoded-names-1\n"
    assert learn_text(tmp_path, encoded).parents == {"wet grass": ["#b"], "#b": []}
    assert learn_text(tmp_path, "2\na 1\n-1 1 #b\n#b 1\n-1 0\n").parents == {"a": ["#b"], "#b": []}


@pytest.mark.parametrize(("name", "numbered"), [("wet grass", False), ("#", False), ("wet", True)])
def test_numbered_variables_suit_the_strictest_reader_and_get_their_names_back(
    tmp_path, name, numbered
):
    table, path = {name: list("yynn") * 5, "rain": list("yynn") * 5}, tmp_path / "scores.jkl"
    imsetlp.export(table, path, numbered=numbered)
    # One space between words, variables counted from 0, and nothing before or after.
    sets = r"(-[\d.]+ (0|1 [01])\n){2}"
    assert re.fullmatch(rf"2\n0 2\n{sets}1 2\n{sets}", path.read_text())
    assert imsetlp.learn(path).dag.names == imsetlp.learn(table).dag.names
    path.write_text("2\n0 1\n-1 0\n1 1\n-1 0\n")
    assert imsetlp.learn(path).dag.names == ("0", "1")
