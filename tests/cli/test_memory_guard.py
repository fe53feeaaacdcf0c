from coterie.cli import memory_guard


def test_the_command_ends_only_once_it_is_the_one_that_takes_the_last_memory(monkeypatch):
    # First there is room, then another process has taken it, and then this one grows too.
    left, taken, said = [10**9, 10**6, 10**6], [1e9, 2e9, 2e9, 2.1e9], []
    monkeypatch.setattr(memory_guard, "memory_before_kill", lambda: left.pop(0))
    monkeypatch.setattr(memory_guard, "own_memory", lambda: taken.pop(0))
    memory_guard.watch_memory(said.append)
    assert [sentence[:36] for sentence in said] == ["The job has taken 2.1 GB of memory a"]
