"""A covariance or correlation matrix as data: made-up rows that have exactly its moments.

The Gaussian criteria depend on the rows only through their number, means and covariances.
"""

import re

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import Cells, Sheet, numeric_cells
from imsetlp.data.cleaning import as_numbers, numbers_of
from imsetlp.data.labels import number_of
from imsetlp.data.options import Settings, flag
from imsetlp.errors import InputError

_TETRAD = re.compile(
    rb"\s*(?:/covariance\s+)?(\d+)[\s,;]*[\r\n]([^\r\n]+)[\r\n]+"
    rb"(?=\s*\d*\.?\d+(?:e[-+]?\d+)?[ \t,;]*[\r\n]+[ \t]*[-+.\d]\S*[ \t,;]+[-+.\d])",
    re.IGNORECASE,
)
_MOST_CELLS = 2**27
# Eigenvalues of a correlation matrix that are nearer to 0 than this come from rounding.
_ROUNDING = 1e-10


def tetrad_matrix(text: bytes, settings: Settings) -> Sheet | None:
    """Tetrad's form, if the text has it: the number of rows, the names, and the lower triangle."""
    if not (found := _TETRAD.match(text)):
        return None
    line = found[2].decode().strip()
    names = [
        name.strip(' "') for name in re.split("[\t,;]" if re.search("[\t,;]", line) else " ", line)
    ]
    names = list(filter(None, names))
    numbers = [number_of(word) for word in re.findall(r"[^\s,;]+", text[found.end() :].decode())]
    lower = np.tril_indices(len(names))
    if None in numbers or len(numbers) != len(lower[0]):
        raise InputError(
            f"a covariance matrix of {len(names):,} variables needs {len(lower[0]):,} numbers in "
            "its lower triangle, and nothing else"
        )
    matrix = np.empty((len(names), len(names)))
    matrix[lower] = matrix.T[lower] = numbers
    return _made_up(names, matrix, settings.get("sample_size", int(found[1])), settings)


def rows_or_matrix(sheet: Sheet, settings: Settings) -> Sheet:
    """The sheet itself or, if it is a covariance matrix, rows that stand for it."""
    found = _matrix_in(sheet, settings)
    if found is None:
        if "sample_size" in settings:
            raise InputError(
                "--sample-size (sample_size=) goes with a covariance or correlation matrix, and "
                "this is no square, symmetric table of numbers with a positive diagonal"
            )
        return sheet
    if "sample_size" not in settings:
        raise InputError(
            "it is a covariance or correlation matrix, and not rows of data; give the number of "
            "rows behind it with --sample-size (sample_size=)"
        )
    return _made_up(*found, settings["sample_size"], settings)


def _matrix_in(sheet: Sheet, settings: Settings) -> tuple[list[str], NDArray[np.float64]] | None:
    columns = [cells for cells in sheet.columns if cells.name or len(cells.labels)]
    if sheet.rows < 2 or len(columns) - sheet.rows not in (0, 1):
        return None
    labelled = len(columns) > sheet.rows
    names = [cells.name for cells in columns[labelled:]]
    if labelled and _texts(columns[0]) != names and "sample_size" not in settings:
        return None
    decimal = settings.get("decimal") or sheet.format.get("decimal")
    columns = [as_numbers(cells, decimal) for cells in columns[labelled:]]
    if not all(cells.numeric for cells in columns):
        return None
    matrix = np.column_stack(list(map(numbers_of, columns)))
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)  # One triangle is enough.
    if not (np.allclose(matrix, matrix.T, rtol=1e-6, atol=0) and (matrix.diagonal() > 0).all()):
        return None
    # A few rows of codes, or two rows of anything, may be symmetric by chance.
    telling = len(names) > 2 or (matrix.diagonal() == 1).all()
    fractional = any(cells.fractional for cells in columns)
    plainly = labelled or "sample_size" in settings or (telling and fractional)
    return (names, matrix) if plainly else None


def _texts(cells: Cells) -> list[str]:
    return list(np.array([*cells.texts(), ""], object)[cells.codes])


def _made_up(names: list[str], matrix: NDArray[np.float64], rows: int, settings: Settings) -> Sheet:
    for_rows = sorted(settings.keys() & {"weights", "discrete", "ordinal", "discretize", "states"})
    if for_rows:
        raise InputError(f"{flag(for_rows[0])} ({for_rows[0]}=) does not apply to a matrix")
    if rows * len(names) > _MOST_CELLS:
        raise InputError(f"the rows times the variables are over the limit of {_MOST_CELLS:,}")
    if not (np.isfinite(matrix).all() and (matrix.diagonal() > 0).all()):
        raise InputError("the entries of the matrix must be finite, and its variances above 0")
    spread = np.sqrt(matrix.diagonal())
    values, vectors = np.linalg.eigh(matrix / np.outer(spread, spread))
    if values[0] < -_ROUNDING:
        raise InputError(
            "no data have this matrix, as it is not positive semidefinite; it may have been "
            "rounded too far, or computed pair by pair from rows with blanks"
        )
    factor = (vectors * np.sqrt(values.clip(0)))[:, values > _ROUNDING] * spread[:, None]
    rank = factor.shape[1]
    if rows <= rank:
        raise InputError(f"a matrix of rank {rank} takes more than {rows} rows")
    # These cosines are orthogonal to each other and to a constant, and each has variance 1.
    angles = np.outer(np.arange(1, rank + 1), (np.arange(rows) + 0.5) * np.pi / rows)
    made_up = factor @ np.cos(angles) * np.sqrt(2 * (rows - 1) / rows)
    return Sheet(
        [numeric_cells(name, column) for name, column in zip(names, made_up, strict=True)],
        notes=[f"The data are the covariances or correlations of {rows:,} rows."],
        sample_size=rows,
    )
