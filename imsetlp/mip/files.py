"""Models as MPS and LP files. Comments at the end say what the columns mean."""

import json
import tempfile
from pathlib import Path
from typing import Any

from imsetlp.data.files import contents
from imsetlp.errors import InputError, located
from imsetlp.formats import MODEL
from imsetlp.mip.family import family_name
from imsetlp.mip.model import Column, Model
from imsetlp.scores.families import LocalScores

_COMMENT = {".mps": "*", ".lp": "\\"}
# Each line of the legend starts with the mark. Readers limit a line's length, so it is cut up.
_MARK, _LEGEND_WIDTH = " imsetlp |", 200
# The longest name of a column that the LP format allows.
_LONGEST_NAME = 255


def model_file(model: Model, scores: LocalScores, suffix: str) -> bytes:
    """The content of an ".mps" or ".lp" file, with the legend that `read_legend` reads."""
    # A fixed column is the one form of a constant that all readers take alike.
    one = Column("one", model.constant, 1, 1, integer=False)
    problem, _ = Model([*model.columns, one], 0.0, model.rows).to_pulp()
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "model")
        if suffix == ".lp":
            problem.writeLP(str(draft), max_length=_LONGEST_NAME)
            text = draft.read_text()
        else:
            problem.writeMPS(str(draft))
            # PuLP would state the sense before the name, where SCIP does not look.
            _, name, rest = draft.read_text().split("\n", 2)
            text = f"{name}\nOBJSENSE\n    MAX\n{rest}"
    legend = json.dumps(_legend(scores), separators=(",", ":"))
    pieces = (legend[k : k + _LEGEND_WIDTH] for k in range(0, len(legend), _LEGEND_WIDTH))
    return (text + "".join(f"{_COMMENT[suffix]}{_MARK}{piece}|\n" for piece in pieces)).encode()


def read_legend(path: Path) -> tuple[list[str], dict[str, float]]:
    """The variables' names by number, and each family's score by its column's name."""
    with located(path):
        try:
            lines = contents(path).decode().splitlines()
            pieces = [line[1 + len(_MARK) : -1] for line in lines if line.startswith(_MARK, 1)]
            legend = json.loads("".join(pieces))
            MODEL.check(legend)
            return list(legend["names"]), dict(legend["scores"])
        except InputError:
            raise
        except (ValueError, TypeError, LookupError):
            raise InputError("it is not a model that imsetlp exported, or is damaged") from None


def _legend(scores: LocalScores) -> dict[str, Any]:
    families = scores.families
    return {
        **MODEL.header(),
        "names": scores.names,
        "scores": {family_name(families, f): s for f, s in enumerate(families.score.tolist())},
    }
