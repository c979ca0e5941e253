import re
from pathlib import Path

import click

import imsetlp
from imsetlp.cli import commands

DOCS = Path(__file__).parent.parent / "docs"
PAGE = (DOCS / "api.md").read_text(encoding="utf-8")


def test_each_public_name_and_command_has_one_line_and_nothing_else_has():
    lines = [f"imsetlp {name}" for name in commands.list_commands(click.Context(commands))]
    assert sorted(re.findall(r"(?m)^\| \[`(.*?)`\]\(", PAGE)) == sorted([*imsetlp.__all__, *lines])
