"""The command in a process of its own, stopped as a terminal stops it. The work never ends, so no test is timed."""

import os
import signal
import subprocess
import sys
import textwrap

import psutil
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")

PROGRAM = """
import itertools, os, subprocess, sys, tempfile, time
from collections import deque
from abm import cli
from abm.__main__ import main
from abm.cli.failures import explained_failures
from abm.whole_files import WholeFile

def ready():
    print(os.getpid(), flush=True)

def never_return_to_python():
    deque(itertools.chain(map(os.write, [1], [b"%d\\n" % os.getpid()]), itertools.repeat(0)), 0)

@cli.app.command()
def work():
    with explained_failures():
{}

main()
"""


@pytest.fixture
def start(tmp_path):
    """Runs these lines as a command. Gives its process, once it has printed a process id, and that one."""
    started = []

    def launch(body):
        program = PROGRAM.format(textwrap.indent(textwrap.dedent(body), " " * 8))
        process = subprocess.Popen(
            [sys.executable, "-c", program, "work"],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        )
        started.extend([psutil.Process(process.pid), child := psutil.Process(int(process.stdout.readline()))])
        return process, child

    yield launch
    for process in started:
        if process.is_running():
            process.kill()


def ending(process):
    """The pipes close only once every process of the command has gone."""
    errors = process.communicate(timeout=120)[1]
    return process.returncode, errors


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_call_that_never_returns_is_stopped_and_leaves_no_file_or_process(start, tmp_path, name):
    (tmp_path / "out.csv").write_text("earlier")
    process, _ = start("""
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        with tempfile.TemporaryDirectory(), WholeFile("out.csv").open() as file:
            file.write(b"half")
            never_return_to_python()
    """)
    os.killpg(process.pid, getattr(signal, name))
    assert ending(process) == (-getattr(signal, name), "Interrupted.\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "earlier"}


@pytest.mark.parametrize("reaction", ["raise", "raise ImportError('cut short')", "time.sleep(600)"])
def test_whatever_a_library_makes_of_ctrl_c_the_user_sees_one_word(start, reaction):
    process, _ = start(f"""
        try:
            ready()
            time.sleep(600)
        except KeyboardInterrupt:
            {reaction}
    """)
    os.killpg(process.pid, signal.SIGINT)
    assert ending(process) == (-signal.SIGINT, "Interrupted.\n")


def test_a_command_that_the_system_kills_says_why(start):
    process, child = start("never_return_to_python()")
    child.kill()
    assert ending(process) == (137, "Error: the process was ended by SIGKILL, most likely for want of memory\n")


def test_killing_the_command_outright_ends_its_work(start, tmp_path):
    process, _ = start("ready(); time.sleep(600)")
    process.kill()
    assert ending(process) == (-signal.SIGKILL, "") and not list(tmp_path.iterdir())


def test_an_exit_status_passes_through(start, tmp_path):
    process, _ = start("print(os.getppid(), flush=True); sys.exit(3)")
    assert ending(process) == (3, "") and not list(tmp_path.iterdir())
