import click
import pytest

from imsetlp.cli.reading import reading_options
from imsetlp.data import ReadingOptions


@click.command()
@reading_options
def command(**options):
    return options


def parsed(*arguments):
    return command.main(arguments, standalone_mode=False)


def test_the_flags_are_the_python_options_and_default_to_none():
    assert parsed() == dict.fromkeys(ReadingOptions.__annotations__)


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        (["--na", ""], []),
        (["--na", "NA,?", "--na", "-9"], ["NA", "?", "-9"]),
        (["--drop", "a,b", "--drop", "c"], ["a,b", "c"]),
        (["--header", "none"], False),
        (["--header", "3"], 3),
        (["--states", 'a=low,"mid, or so",>=3'], {"a": ["low", "mid, or so", ">=3"]}),
        (["--discretize", "3"], 3),
        (["--discretize", "a=3", "--discretize", "b=1,2.5"], {"a": 3, "b": [1, 2.5]}),
        (["--discretize", "a=3,"], {"a": [3]}),
    ],
)
def test_values(arguments, value):
    assert parsed(*arguments)[arguments[0][2:]] == value


@pytest.mark.parametrize("arguments", [["--header", "top"], ["--discretize", "a=x"]])
def test_bad_values(arguments):
    with pytest.raises(click.BadParameter):
        parsed(*arguments)
