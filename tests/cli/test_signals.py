import json
import subprocess
import sys

import pytest

from tests.problems import random_table

# The command, with a progress display that plays the scheduler once there is a network.
TERMINATED = """
import contextlib, signal
import imsetlp.cli, imsetlp.cli.progress

def show(progress):
    if progress.score is not None:
        signal.raise_signal(signal.SIGTERM)

imsetlp.cli.progress.terminal_progress = lambda *_, **__: contextlib.nullcontext(show)
imsetlp.cli.main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_sigterm_saves_the_best_network_however_often_it_comes(tmp_path):
    random_table(0, 60, rows=3000).to_csv(tmp_path / "data.csv", index=False)
    arguments = ["learn", "data.csv", "--max-parents", "4", "--score", "bdeu", "-o", "best.json"]
    command = [sys.executable, "-c", TERMINATED, *arguments]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    saved = json.loads((tmp_path / "best.json").read_text())
    assert saved["status"] == "interrupted"
    assert len(saved["parents"]) == 60
