import pytest

from pylda._runtime import memory

GROUPS = {
    "0::/pod/job": {
        "pod/job/memory.max": "max",
        "pod/memory.max": "900000000",
        "pod/memory.current": "800000000",
        "pod/memory.stat": "anon 7\nactive_file 100000000\ninactive_file 200000000",
    },
    "4:memory:/hidden/by/the/container": {
        "memory/memory.limit_in_bytes": "900000000",
        "memory/memory.usage_in_bytes": "800000000",
        "memory/memory.stat": "total_inactive_file 300000000",
    },
}


@pytest.mark.parametrize("line", GROUPS)
def test_a_containers_limit_is_seen_and_its_cached_files_count_as_free(line, tmp_path, monkeypatch):
    for name, text in GROUPS[line].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    (tmp_path / "cgroup").write_text(f"3:cpu:/\n{line}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    memory.require_memory(3.9e8, "a test")
    with pytest.raises(MemoryError, match=r"0\.5 GB is needed.*only 0\.4 GB"):
        memory.require_memory(5e8, "a test")
