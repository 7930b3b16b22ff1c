import pytest

from fastnb.engine.runtime import machine

V1 = {"cpu/pod/cpu.cfs_quota_us": "150000", "cpu/pod/cpu.cfs_period_us": "100000"}
V1 |= {"cpu/pod/job/cpu.cfs_quota_us": "-1", "memory/pod/memory.limit_in_bytes": "4096"}
V2 = {"pod/cpu.max": "150000 100000", "pod/job/cpu.max": "max 100000", "pod/memory.max": "4096"}


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/pod/job\n", V2 | {"cpu.max": "800000 100000", "other/cpu.max": "1 100000"}),
        ("3:cpu,cpuacct:/pod/job\n2:memory:/pod/job\n", V1),
        ("0::/not/mounted\n", {"cpu.max": "200000 100000", "memory.max": "4096"}),
    ],
    ids=["version 2", "version 1", "a container's own root"],
)
def test_the_tightest_limit_of_any_parent_group_holds(own, files, tmp_path, monkeypatch):
    for name, text in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    monkeypatch.setattr(machine, "PROCESS_GROUPS", tmp_path / "own")
    assert machine._cpu_quota.__wrapped__() == 2
    assert machine.usable_memory.__wrapped__() == 4096
