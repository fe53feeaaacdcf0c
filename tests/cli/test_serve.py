import socket

import pytest


@pytest.fixture(autouse=True)
def no_listening(monkeypatch):
    """Whatever goes wrong, these tests bind no address."""
    monkeypatch.delenv("COTERIE_API_KEY", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("the server started"))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "lab.example", "localhost.example"])
def test_any_host_but_loopback_needs_a_key(run, tmp_path, host):
    outcome = run("serve", "--host", host, "--data-dir", "data")
    assert outcome.status == 1
    assert "needs an API key" in outcome.err
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("key", ["", "short"])
def test_a_weak_key_is_refused(run, tmp_path, key):
    (tmp_path / "key").write_text(key)
    assert "at least 16" in run("serve", "--api-key-file", "key", "--data-dir", "data").err


@pytest.mark.parametrize(
    ("flag", "value"), [("--expire-after", "0"), ("--job-time", "soon"), ("--max-upload", "much")]
)
def test_a_limit_that_cannot_be_read_is_refused(run, flag, value):
    outcome = run("serve", flag, value, "--data-dir", "data")
    assert outcome.status == 2
    assert "write one such as" in outcome.err


@pytest.mark.parametrize("flags", [("--data-dir", "."), ("--data-dir", "data", "--certificate", "both.pem")])
def test_the_servers_own_files_are_not_on_offer(run, tmp_path, flags):
    (tmp_path / "both.pem").touch()
    assert "Anyone may select" in run("serve", "--networks", tmp_path, *flags).err
