"""From a drawing to its files, in the style that studies and comparisons share."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

PAGE_WIDTH = 6.8  # inches

_DOTS_PER_INCH = 200
_SETTINGS: Any = {
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e4e4e4",
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,
    "text.parse_math": False,
}


def rendered(draw: Callable[..., Figure], *arguments: object) -> dict[str, bytes]:
    """The figure's files, by extension."""
    files = {}
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw(*arguments)
        for extension, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            file = io.BytesIO()
            figure.savefig(file, format=extension, dpi=_DOTS_PER_INCH, metadata=metadata)
            files[extension] = file.getvalue()
    return files
