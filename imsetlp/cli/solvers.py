"""`imsetlp solvers`."""

import click


@click.command()
def solvers() -> None:
    """List the solvers that --solver can use."""
    from imsetlp.mip.catalogue import installed, version
    from imsetlp.runtime.extras import how_to_add

    names = installed()
    for name in names:
        click.echo(f"{name:12} {version(name) or 'installed'}")
    if "scip" not in names:
        click.echo(f"{'scip':12} not installed; {how_to_add('scip')}")
