import subprocess
import sys

import pytest

STEP = "from imsetlp.runtime.jit import kernel, step\n"


def test_a_cached_kernel_notices_an_edit_two_files_away(tmp_path):
    (tmp_path / "middle.py").write_text(
        f"{STEP}from inner import inner\n@step\ndef middle(): return inner()\n"
    )
    (tmp_path / "outer.py").write_text(
        f"{STEP}from middle import middle\n@kernel\ndef outer(): return middle()\nprint(outer())\n"
    )
    for value in ("1", "22"):
        (tmp_path / "inner.py").write_text(f"{STEP}@step\ndef inner(): return {value}\n")
        printed = subprocess.check_output([sys.executable, "outer.py"], cwd=tmp_path, text=True)
        assert printed.strip() == value
    assert list(tmp_path.glob("__pycache__/outer.*.nbi"))


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    """A limit on the size of files lets the small index through, as a filling disk may."""
    pytest.importorskip("resource")
    script = "import sys, resource as r; r.setrlimit(r.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)"
    for value, most_bytes in (("1", 10**9), ("22", 2500), ("22", 10**9)):
        source = f"{script}\n{STEP}@kernel\ndef answer(): return {value}\nprint(answer())\n"
        if value == "1" or most_bytes < 10**9:  # The last run finds what the failed one left.
            (tmp_path / "job.py").write_text(source)
        command = [sys.executable, "job.py", str(most_bytes)]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == value


def test_a_cache_from_another_version_or_cut_short_is_replaced(tmp_path):
    def printed():
        return subprocess.check_output([sys.executable, "job.py"], cwd=tmp_path, text=True).strip()

    for name in ("Old", "Newer"):
        (tmp_path / "job.py").write_text(
            f"{STEP}from collections import namedtuple\n{name} = namedtuple('{name}', 'x')\n"
            f"@kernel\ndef answer(box): return box.x\nprint(answer({name}(7)))\n"
        )
        assert printed() == "7"
    (index,) = tmp_path.glob("__pycache__/job.*.nbi")
    whole = index.read_bytes()
    index.write_bytes(whole[: len(whole) // 2])
    assert printed() == "7"
    assert index.stat().st_size == len(whole)
