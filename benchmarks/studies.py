"""Run the example studies, and put their tables and figures into docs/studies.md.

python -m benchmarks.studies
"""

import re
import tempfile
from pathlib import Path

from PIL import Image

import imsetlp

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "studies.md"
FIGURES = {"heuristics": ("gap", "truth", "reached"), "solvers": ("profile",)}


def section(name, folder):
    imsetlp.run_study(ROOT / "examples" / f"{name}.toml", folder)
    report, parts = (folder / "report.md").read_text(), []
    if name == "heuristics":
        table = next(part for part in report.split("\n\n") if part.startswith("|"))
        # The last column has the seconds, and timings stand on the performance page alone.
        parts.append(re.sub(r"(?m)[^|\n]*\|$", "", table))
    for figure in FIGURES[name]:
        # A palette makes the file a third of the size.
        picture = Image.open(folder / f"{figure}.png").convert("RGB").quantize(128)
        picture.save(PAGE.with_name(f"study-{figure}.png"), optimize=True)
        parts.append(re.search(rf"!\[.*\]\((?={figure})", report)[0] + f"study-{figure}.png)")
    return "\n\n".join(parts)


def main():
    for name in FIGURES:
        with tempfile.TemporaryDirectory() as folder:
            text = section(name, Path(folder))
        before, mark, _, after = re.split(
            f"(?s)(<!-- {name} -->)(.*?)<!-- end -->", PAGE.read_text()
        )
        PAGE.write_text(f"{before}{mark}\n{text}\n<!-- end -->{after}")


if __name__ == "__main__":
    main()
