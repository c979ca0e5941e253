import os
import shutil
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

    (tmp_path / "job.py").write_text(
        f"{STEP}from boxes import box\n@kernel\ndef answer(box): return box.x\nprint(answer(box))\n"
    )
    for name in ("Old", "Newer"):
        (tmp_path / "boxes.py").write_text(
            "from collections import namedtuple\n"
            f"{name} = namedtuple('{name}', 'x')\nbox = {name}(7)\n"
        )
        assert printed() == "7"
    (index,) = tmp_path.glob("__pycache__/job.*.nbi")
    whole = index.read_bytes()
    index.write_bytes(whole[: len(whole) // 2])
    assert printed() == "7"
    assert index.stat().st_size == len(whole)


def test_a_process_killed_while_saving_does_not_revive_older_code(tmp_path):
    """It dies when the index is in place and the code is not."""
    dying = (
        "import os, sys\nreplace = os.replace\n"
        "def die(old, new): os._exit(0) if new.endswith('.nbc') else replace(old, new)\n"
        "if sys.argv[1] == 'killed': os.replace = die\n"
    )
    for value, fate, expected in (("1", "ends", "1"), ("22", "killed", ""), ("22", "ends", "22")):
        source = f"{dying}{STEP}@kernel\ndef answer(): return {value}\nprint(answer())\n"
        if value == "1" or fate == "killed":
            (tmp_path / "job.py").write_text(source)
        command = [sys.executable, "job.py", fate]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == expected


def test_a_copy_of_the_cache_spares_the_compiling(tmp_path):
    """The manual's remedy for a container whose image is read-only."""

    def compiles(cache):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        return int(subprocess.check_output([sys.executable, tmp_path / "job.py"], env=settings))

    (tmp_path / "job.py").write_text(
        f"{STEP}@kernel\ndef answer(): return 7\nassert answer() == 7\n"
        "print(sum(answer.stats.cache_misses.values()))\n"
    )
    assert compiles(tmp_path / "image") == 1
    assert compiles(shutil.copytree(tmp_path / "image", tmp_path / "copy")) == 0
