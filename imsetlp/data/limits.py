"""The stated limits on a table."""

from imsetlp.errors import InputError

MOST_BYTES = 2**31
MOST_COLUMNS = 10_000
MOST_STATES = 10_000


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"the file is over the limit of {MOST_BYTES:,} bytes, uncompressed")


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(f"{count:,} columns are over the limit of {MOST_COLUMNS:,}")


def check_states(name: str, count: int) -> None:
    if count > MOST_STATES:
        raise InputError(
            f"column {name!r} has {count:,} states, over the limit of {MOST_STATES:,}; "
            "leave it out with --drop (drop=)"
        )
