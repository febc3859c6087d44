import importlib.util
import shlex
import socket
import sys

import pytest


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("serve votr", "did you mean 'voter'?"),
        ("serve voter --set size=0", "size must be from 1"),
        ("serve voter --set sise=3", "did you mean 'size'?"),
        ("serve voter --seed -1", "from 0 up"),
        ("serve --seed 1", "need a model"),
    ],
)
def test_a_slip_is_refused_before_serving(command, line, message):
    result = command(line, "--no-open")
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_port_that_is_taken_is_named(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = command(f"serve voter --no-open --port {port}")
    assert result.exit_code == 2
    assert f"cannot listen on 127.0.0.1, port {port}: " in result.stderr


def test_without_the_extra_it_gives_the_command_to_run(command, monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "solara" else find_spec(name))
    result = command("serve --no-open")
    assert result.exit_code == 2
    words = shlex.split(result.stderr.partition("Run: ")[2])
    assert words[:4] == [sys.executable, "-m", "pip", "install"]
    assert {"altair", "ipyvue<2"} <= set(words) and not any("abm" in word or "pytest" in word for word in words[4:])
