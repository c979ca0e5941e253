"""The command as a process: its version, its completion, and a reader that has gone."""

import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

import imsetlp
from imsetlp.cli import COMPILING

GARDEN = Path(__file__).parents[2] / "examples" / "garden.csv"
COMMAND = [sys.executable, "-m", "imsetlp"]
FIRST_RUN = f"imsetlp: {COMPILING}\n"


def test_the_version():
    done = subprocess.run([*COMMAND, "--version"], capture_output=True, text=True)
    assert done.stdout == f"imsetlp, version {imsetlp.__version__}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("le", "learn"), ("learn --max-p", "--max-parents"), ("learn --missing d", "drop")],
)
def test_completion_in_bash(typed, offered):
    script = f"""
        eval "$(_IMSETLP_COMPLETE=bash_source imsetlp)"
        COMP_WORDS=(imsetlp {typed}) COMP_CWORD={len(typed.split())}
        _imsetlp_completion imsetlp
        echo "${{COMPREPLY[@]}}"
    """
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    output = subprocess.check_output(["bash", "-c", script], env=os.environ | path, text=True)
    assert output.split() == [offered]


@pytest.mark.parametrize(
    "typed",
    ["learn ga", "learn data.csv -o ga", "verify data.csv ga", "compare data.csv --truth ga"],
)
def test_the_shell_is_asked_to_complete_files(typed):
    request = {"COMP_WORDS": f"imsetlp {typed}", "COMP_CWORD": str(len(typed.split()))}
    request["_IMSETLP_COMPLETE"] = "bash_complete"
    assert subprocess.check_output(COMMAND, env=os.environ | request).split() == [b"file,ga"]


@pytest.mark.parametrize(
    ("arguments", "closed"),
    [
        (["--help"], "stdout"),
        (["learn", GARDEN], "stdout"),
        (["vector", GARDEN], "stdout"),
        (["learn", "absent.csv"], "stderr"),
        ([], "stderr"),
    ],
)
def test_a_closed_pipe_ends_the_command_quietly(arguments, closed):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: writer}
    done = subprocess.run([*COMMAND, *arguments], **streams)
    os.close(writer)
    assert done.returncode == (1 if closed == "stdout" else 2)
    assert not done.stdout and (done.stderr or b"").decode() in ("", FIRST_RUN)


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    (tmp_path / "two.jkl").write_text("2\na 2\n-1 1 b\n-3 0\nb 2\n-1 1 a\n-2 0\n")
    command = [*COMMAND, "learn", tmp_path / "two.jkl", "--method", "dp"]
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    for expected in (FIRST_RUN, ""):
        done = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
        assert done.stderr == expected


def _imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_the_help_imports_no_numerical_library():
    imported = _imported_by("--help")
    assert "click" in imported and "numpy" not in imported


def test_showing_a_result_imports_no_compiler(tmp_path):
    imsetlp.learn(GARDEN).save(tmp_path / "result.json")
    imported = _imported_by("show", tmp_path / "result.json")
    assert "msgspec" in imported and "numba" not in imported


def test_a_later_run_imports_only_what_it_needs():
    _imported_by("learn", GARDEN)
    unused = {"pandas", "highspy", "rich", "jinja2", "filelock", "bs4", "imsetlp.networks.fixed"}
    imported = _imported_by("learn", GARDEN)
    assert "numba" in imported and not imported & unused


def test_a_complaint_spells_out_control_characters(run):
    code, _, errors = run("show", "é\x1b[2J\x07\n.json")
    assert code == 2
    assert errors.startswith(r"imsetlp: é\x1b[2J\x07\n.json: ")
    assert errors.removesuffix("\n").isprintable()


def test_a_comparison_is_saved_though_its_reader_has_gone(run, tmp_path, monkeypatch):
    def closed(*_):
        raise BrokenPipeError

    monkeypatch.setattr(click, "echo", closed)
    assert run("compare", GARDEN, "--methods", "exact", "-o", tmp_path / "c.md")[0] == 1
    assert "| exact  | optimal |" in (tmp_path / "c.md").read_text()
