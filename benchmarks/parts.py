"""The command line of the benchmarks whose parts each give one table of the performance page."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from benchmarks.page import markdown, write_block


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="the folder of reference.csv and frontier.csv")
    some_or_all = parser.add_mutually_exclusive_group()
    some_or_all.add_argument("--page", action="store_true", help="write docs/performance.md")
    some_or_all.add_argument(
        "--only", action="append", metavar="NAME", help="of the corpus's lists, just this instance"
    )
    return parser


def chosen(listed: pd.DataFrame, options: argparse.Namespace) -> list:
    """The rows of a list of instances that --only leaves."""
    rows = listed.itertuples()
    return [row for row in rows if not options.only or Path(row.file).stem in options.only]


def frontier(options: argparse.Namespace, tier: str) -> list:
    listed = pd.read_csv(options.corpus / "frontier.csv", dtype={"max_parents": str})
    return chosen(listed[listed.tier == tier], options)


def parent_limit(instance) -> int | None:
    return int(instance.max_parents) if str(instance.max_parents).isdigit() else None


def run_parts(parser: argparse.ArgumentParser, parts: Iterable[Callable], prefix: str = "") -> None:
    """A part takes the options and yields rows. Its block has the prefix and the part's name."""
    by_name = {part.__name__: part for part in parts}
    parser.add_argument("--part", choices=by_name, action="append", help="default: all")
    options = parser.parse_args()
    for name in options.part or by_name:
        rows = []
        for row in by_name[name](options):
            print(*row.values(), sep="  ", flush=True)
            rows.append(row)
        if options.page:
            write_block(prefix + name, markdown(pd.DataFrame(rows).fillna("")))
