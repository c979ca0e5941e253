"""Control groups, on made-up copies of the kernel's files."""

import math

import pytest

from imsetlp.runtime import cgroups
from imsetlp.runtime.memory import available_memory
from imsetlp.runtime.threads import thread_count


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def lay_out(membership, mounts, files):
        lines = [f"30 20 0:30 {root} {tmp_path / at} rw shared:4 - {fs}" for root, at, fs in mounts]
        for name, text in {"cgroup": membership, "mountinfo": "\n".join(lines), **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(cgroups, "_OWN_PROCESS", tmp_path)
    cgroups._groups.cache_clear()
    yield lay_out
    cgroups._groups.cache_clear()


def test_the_limits_of_a_job_bind_its_steps(machine):
    files = {
        "fs/job/memory.max": 9000,
        "fs/job/memory.current": 5000,
        "fs/job/memory.stat": "anon 2000\nactive_file 1000\ninactive_file 2000",
        "fs/job/cpu.max": "50000 100000",
        "fs/job/step/memory.max": "max",
        "fs/job/step/cpu.max": "max 100000",
        "fs/other/memory.max": 10,
    }
    machine("0::/job/step", [("/", "fs", "cgroup2 cgroup2 rw")], files)
    assert (available_memory(), cgroups.cpu_quota(), thread_count(None)) == (7000, 0.5, 1)
    assert thread_count(4) == 4


def test_version_1_in_a_container_that_sees_only_its_own_group(machine):
    mounts = [
        ("/box", "memory", "cgroup cgroup rw,memory"),
        ("/box", "cpu", "cgroup cgroup rw,cpu,cpuacct"),
    ]
    files = {
        "memory/memory.limit_in_bytes": 2**63 - 4096,
        "memory/task/memory.limit_in_bytes": 9000,
        "memory/task/memory.usage_in_bytes": 5000,
        "memory/task/memory.stat": "inactive_file 1\ntotal_inactive_file 1000",
        "cpu/cpu.cfs_quota_us": 250000,
        "cpu/cpu.cfs_period_us": 100000,
        "cpu/task/cpu.cfs_quota_us": -1,
        "cpu/task/cpu.cfs_period_us": 100000,
    }
    machine("4:memory:/box/task\n2:cpu,cpuacct:/box/task\n0::/", mounts, files)
    assert (cgroups.memory_left(), cgroups.cpu_quota()) == (5000, 2.5)


def test_a_system_without_them_has_no_limits(machine):
    assert cgroups.memory_left() == cgroups.cpu_quota() == math.inf
