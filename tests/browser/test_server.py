import os
import subprocess
import sys
import textwrap

import pytest

import abm
from abm.visualizations.browser.controls import slider_span


def test_the_server_opens_a_browser_calls_no_other_host_and_stops_on_ctrl_c():
    # The hook refuses as well as records, so that even a failing test sends nothing.
    program = """
        import http.client, signal, sys, webbrowser
        from urllib.parse import urlsplit
        from abm.cli import main

        def watch(event, arguments):
            hosts = {"socket.getaddrinfo": lambda: arguments[0], "socket.connect": lambda: arguments[1][0]}
            if event in hosts and (host := hosts[event]()) != "127.0.0.1":
                print("called", host)
                raise OSError

        def visit(address):
            try:
                for path in "/", "/_solara/cdn/absent@1/absent.js":
                    connection = http.client.HTTPConnection(urlsplit(address).netloc)
                    connection.request("GET", path)
                    answer = connection.getresponse()
                    print(answer.status, b"solara.dev/static" in answer.read())
                    connection.close()
            finally:
                signal.raise_signal(signal.SIGINT)

        sys.addaudithook(watch)
        webbrowser.open = visit
        main()
    """
    command = [sys.executable, "-c", textwrap.dedent(program), "serve", "--port", "0"]
    # Solara behaves better under pytest than otherwise, so it is not told.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[1:] == ["200 False", "404 False"]


class Sliders(abm.Model):
    chance: float = abm.param(0.3, min=0, max=1)
    side: int = abm.param(100, min=8)
    far: int = abm.param(0, min=0, max=10**8)
    drift: float = abm.param(-2.0)
    label: str = abm.param("x")
    on: bool = abm.param(True)


@pytest.mark.parametrize(
    ("name", "span"),
    [
        ("chance", (0, 1, 0.01)),
        ("side", (8, 400, 1)),
        ("far", (0, 100, 1)),
        ("drift", (-8, 8, 0.1)),
        ("label", None),
        ("on", None),
    ],
)
def test_a_slider_spans_the_limits_or_the_neighbourhood_of_the_default(name, span):
    assert slider_span(Sliders.parameters[name]) == span
