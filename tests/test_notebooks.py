"""To renew the saved outputs: jupyter execute --inplace notebooks/*.ipynb"""

import re
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
MOST_BYTES = 200_000
MACHINE_PATH = re.compile(r"(?<![\w<.])/[\w.-]+/[\w.-]+|\b[A-Z]:\\")

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def check_outputs(notebook):
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    for output in outputs:
        assert output.output_type != "error" and output.get("name") != "stderr", output
        text = output.get("text") or output.data["text/plain"]
        assert not MACHINE_PATH.search(text), text


def test_all_are_found():
    assert len(NOTEBOOKS) == 5


@each_notebook
def test_it_runs_quietly_and_leaves_no_file(path, tmp_path, monkeypatch):
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "examples", checkout / "examples")
    (checkout / "notebooks").mkdir()
    before = set(checkout.rglob("*"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    # On a new machine, matplotlib would announce in a cell that it is listing the fonts.
    import matplotlib.font_manager  # noqa: F401

    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(
        nbformat.v4.new_code_cell(f"import sys; assert sys.prefix == {sys.prefix!r}")
    )
    # With no folders of kernels to search, "python3" is the Python that runs this test.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, manager, timeout=900)
    client.execute(cwd=checkout / "notebooks", cleanup_kc=True)

    check_outputs(notebook)
    assert set(checkout.rglob("*")) == before


@each_notebook
def test_it_is_saved_fit_to_read(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    check_outputs(notebook)
    assert path.stat().st_size < MOST_BYTES
    prose = " ".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for link in re.findall(r"\]\(([^#)]+)", prose):
        assert (path.parent / link).exists(), link
