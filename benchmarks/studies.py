"""Run the example studies, and put their tables and figures into docs/studies.md.

python -m benchmarks.studies [heuristics] [learners] [solvers] [--workers N]

Only `solvers` shows times, so only it needs an idle machine.
"""

import argparse
import re
import tempfile
from pathlib import Path

from PIL import Image

import imsetlp

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "studies.md"
# For each study, the figures of its report that the page shows, and their files in docs/.
FIGURES = {
    "heuristics": {
        "gap": "study-gap.png",
        "truth": "study-truth.png",
        "reached": "study-reached.png",
    },
    "learners": {"gap": "study-learners.png"},
    "solvers": {"profile": "study-profile.png"},
}


def section(name: str, folder: Path) -> str:
    """Copy the figures of the finished study in `folder`, and return its part of the page."""
    report, parts = (folder / "report.md").read_text(), []
    if (folder / "methods.csv").exists():
        table = next(part for part in report.split("\n\n") if part.startswith("|"))
        # The last column has the seconds, and timings stand on the performance page alone.
        parts.append(re.sub(r"(?m)[^|\n]*\|$", "", table))
    for figure, file in FIGURES[name].items():
        # A palette makes the file a third of the size.
        picture = Image.open(folder / f"{figure}.png").convert("RGB").quantize(128)
        picture.save(PAGE.with_name(file), optimize=True)
        parts.append(re.search(rf"!\[.*\]\((?={figure})", report)[0] + f"{file})")
    return "\n\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(FIGURES))
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for name in options.studies:
        with tempfile.TemporaryDirectory() as folder:
            imsetlp.run_study(ROOT / "examples" / f"{name}.toml", folder, workers=options.workers)
            text = section(name, Path(folder))
        before, mark, _, after = re.split(
            f"(?s)(<!-- {name} -->)(.*?)<!-- end -->", PAGE.read_text()
        )
        PAGE.write_text(f"{before}{mark}\n{text}\n<!-- end -->{after}")


if __name__ == "__main__":
    main()
