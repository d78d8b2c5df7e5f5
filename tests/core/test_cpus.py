"""The default number of threads keeps within what the job was given."""

import os

import pytest

from cpgfind.core import cpus
from cpgfind.core.threads import thread_count


@pytest.fixture
def node(tmp_path, monkeypatch):
    """A machine of 64 CPUs. Returns a function that writes its control-group files."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    monkeypatch.setattr(cpus, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(cpus, "_GROUPS", tmp_path)
    for variable in cpus.SCHEDULER_VARIABLES:
        monkeypatch.delenv(variable, raising=False)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")

    return write


def test_a_large_machine_is_not_taken_whole_unless_asked(node):
    assert (thread_count(None), thread_count(32)) == (4, 32)


@pytest.mark.parametrize(("value", "expected"), [("2", 2), ("16", 4), ("0", 4), ("2(x3)", 4)])
def test_a_scheduler_sets_the_limit(node, monkeypatch, value, expected):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", value)
    assert thread_count(None) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"self": "0::/", "cpu.max": "150000 100000"}, 2),
        ({"self": "0::/a/b", "a/b/cpu.max": "max 100000", "a/cpu.max": "300000 100000"}, 3),
        (
            {
                "self": "5:memory:/a\n4:cpu,cpuacct:/a",
                "cpu,cpuacct/a/cpu.cfs_quota_us": "50000",
                "cpu,cpuacct/a/cpu.cfs_period_us": "100000",
            },
            1,
        ),
        (
            {
                "self": "4:cpuacct,cpu:/a",
                "cpu,cpuacct/a/cpu.cfs_quota_us": "200000",
                "cpu,cpuacct/a/cpu.cfs_period_us": "100000",
            },
            2,
        ),
        ({"self": "4:cpu:/", "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 4),
    ],
)
def test_a_quota_sets_the_limit(node, files, expected):
    node(files)
    assert thread_count(None) == expected
