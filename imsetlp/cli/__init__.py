"""The `imsetlp` command. Commands import the library when they run, so that --help is instant."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

import click
from click.shell_completion import CompletionItem

import imsetlp
from imsetlp.errors import InputError, ListedError
from imsetlp.runtime.compiling import COMPILE_CLOCK

_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130
COMPILING = "compiling code for this machine; later runs load it from a cache"
_PATHS = ("FILE", "FOLDER", "DATA", "GRAPH")
_COMMANDS = (
    "learn",
    "inspect",
    "show",
    "verify",
    "score",
    "fit",
    "query",
    "effect",
    "predict",
    "forecast",
    "sample",
    "cv",
    "compare",
    "bootstrap",
    "study",
    "vector",
    "relax",
    "export",
    "solution",
    "solvers",
    "suite",
)


class _Commands(click.Group):
    """Each command is a function in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"imsetlp.cli.{cmd_name}")
        return _completing_files(getattr(module, cmd_name))


def _completing_files(command: click.Command) -> click.Command:
    """Let the shell offer files for each argument, and for each option that takes one."""
    for parameter in command.params:
        if isinstance(parameter, click.Argument) or parameter.metavar in _PATHS:
            parameter.shell_complete = _files  # type: ignore[method-assign]
    return command


def _files(ctx: click.Context, incomplete: str) -> list[CompletionItem]:
    return [CompletionItem(incomplete, type="file")]


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(imsetlp.__version__, prog_name="imsetlp")
def commands() -> None:
    """Find the provably best Bayesian network for a table of data."""


def main() -> None:
    # The libraries make over 200,000 objects as they load, and little garbage.
    gc.set_threshold(500_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, _interrupt_once)
    # Otherwise OpenBLAS starts a thread on every core as numpy loads, whatever --threads says.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with COMPILE_CLOCK.on_start(_explain_the_wait):
        code = run(sys.argv[1:])
    # A normal exit would wait for an abandoned job, and take those objects apart one by one.
    os._exit(code)


def _explain_the_wait() -> None:
    with suppress(OSError):
        # Through `sys.stderr`, so that it stands above a line of progress.
        print(f"imsetlp: {COMPILING}", file=sys.stderr, flush=True)


def _interrupt_once(_signal: int, _frame: object) -> None:
    """Take SIGTERM as Ctrl-C. Schedulers may send it twice, and a second Ctrl-C saves nothing."""
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit code."""
    try:
        code = commands.main(arguments, prog_name="imsetlp", standalone_mode=False)
        sys.stdout.flush()
        return code or 0
    except click.exceptions.NoArgsIsHelpError as request:
        return _leave(request.format_message(), _BAD_INPUT)
    except click.ClickException as error:
        return _complain(error.format_message(), _BAD_INPUT)
    except ListedError as error:
        return _complain(error.lines or [str(error)], _BAD_INPUT)
    except InputError as error:
        return _complain(str(error), _BAD_INPUT)
    except MemoryError:
        return _complain("there is not enough memory", _FAILED)
    except BrokenPipeError:
        return _FAILED
    except OSError as error:
        return _complain(str(error), _FAILED)
    except click.Abort:
        return _INTERRUPTED


def _complain(message: str | Sequence[str], code: int) -> int:
    from imsetlp.report.words import spelt

    lines = [message] if isinstance(message, str) else message
    return _leave("imsetlp: " + "\n".join(map(spelt, lines)), code)


def _leave(last_words: str, code: int) -> int:
    with suppress(BrokenPipeError):
        click.echo(last_words, err=True)
    return code
