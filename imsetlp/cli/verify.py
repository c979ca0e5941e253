"""`imsetlp verify`."""

from typing import Any

import click

from imsetlp.cli.reading import reading_options


@click.command()
@click.argument("data")
@click.argument("certificate")
@reading_options
def verify(data: str, certificate: str, **reading: Any) -> int:
    """Check the proof that `learn --certificate` wrote.

    The exit code is 0 if it holds, 1 if it does not, and 2 if a file is missing or malformed.
    CERTIFICATE records the whole question, so the options are only for a copy of DATA that cannot
    be read without them.
    """
    from imsetlp.certificates.verify import verify as check

    verdict = check(data, certificate, **reading)
    click.echo(repr(verdict), err=not verdict)
    return 0 if verdict else 1
