import shutil
import subprocess

import pytest

from imsetlp import compare
from imsetlp.study.runs.report.findings import accuracy
from imsetlp.study.runs.report.writing import text_table
from imsetlp.study.runs.rows import read_study
from tests.problems import random_table
from tests.study.bench import write_rows

PAGE = r"""\documentclass{article}\usepackage[margin=1in]{geometry}\usepackage{booktabs}
\begin{document}\parindent0pt \input{comparison}\par\input{sizes}\end{document}"""


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs pdflatex")
def test_the_widest_tables_compile_and_fit_a_page(tmp_path):
    empty, odd = "[X0][X1][X2]", "*_&%#{~^\\<"
    comparison = compare(random_table(0, 3), "exact", graphs={odd: empty}, truth=empty)
    comparison.save(tmp_path / "comparison.tex")
    found = {"data": odd, "score": -1.0, "parents": {"a": []}, "truth_shd": 1}
    proof = {"method": "exact", "exact": True, "status": "optimal", "bound": -1.0}
    rows = read_study(write_rows(tmp_path, found | proof, found | {"method": "hc"}))
    (tmp_path / "sizes.tex").write_text(
        text_table(accuracy(rows, ["data", "criterion", "rows"])).latex(stacked=True)
    )
    (tmp_path / "page.tex").write_text(PAGE)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
