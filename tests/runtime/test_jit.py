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


REPORT = "from imsetlp.runtime.compiling import COMPILE_CLOCK\nprint(COMPILE_CLOCK.seconds > 0)\n"


def test_a_cached_kernel_loads_without_the_compilers_imports(tmp_path):
    (tmp_path / "job.py").write_text(
        f"{STEP}import sys\nfrom imsetlp.runtime.jit import function_pointer\n"
        "def half(x): return x / 2\n@kernel\ndef answer(f): return f(14.0)\n"
        "print(answer(function_pointer(half)), 'numba.np.linalg' in sys.modules)\n"
    )
    for expected in ("7.0 True\n", "7.0 False\n"):
        printed = subprocess.check_output([sys.executable, "job.py"], cwd=tmp_path, text=True)
        assert printed == expected


def test_a_warm_cache_is_read_where_nothing_can_be_written(tmp_path):
    """Permissions do not bind the superuser, so the test refuses numba's probe of the folder."""
    (tmp_path / "job.py").write_text(
        f"{STEP}import sys, tempfile\ndef refuse(**_): raise PermissionError\n"
        "if sys.argv[1] == 'read-only': tempfile.TemporaryFile = refuse\n"
        f"@kernel\ndef answer(): return 7\nassert answer() == 7\n{REPORT}"
    )
    for folder, compiles in (("read-only", True), ("writable", True), ("read-only", False)):
        command = [sys.executable, "job.py", folder]
        assert subprocess.check_output(command, cwd=tmp_path, text=True) == f"{compiles}\n"


def test_two_processes_compile_a_kernel_once_between_them(tmp_path):
    (tmp_path / "job.py").write_text(
        f"{STEP}@kernel\ndef answer(): return 7\nassert answer() == 7\n"
        "print(sum(answer.stats.cache_misses.values()))\n"
    )
    command = [sys.executable, "job.py"]
    jobs = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(2)]
    assert sorted(int(job.communicate()[0]) for job in jobs) == [0, 1]
