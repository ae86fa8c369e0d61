"""An installed Diorama, for the tests of the package and of the manual. DIORAMA_PREFIX says where it is."""

import contextlib
import functools
import os
import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ["DIORAMA_PREFIX"])
# The default run installs into its build folder.
BUILD = PREFIX.parent
MANUAL = PREFIX / "share/doc/diorama"
LONG = "DIORAMA_LONG_TESTS" in os.environ
# The wheel is installed only in a virtual environment. Otherwise the checkout's client is on PYTHONPATH.
HAS_WHEEL = sys.prefix != sys.base_prefix
FOLDERS = [*([f"{sys.prefix}/bin"] if HAS_WHEEL else []), f"{PREFIX}/bin", str(Path(sys.executable).parent)]

# The caller's own settings must not reach the programs. `python3` is the one that runs the tests.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("DIORAMA_")} | {
    "PATH": ":".join([*FOLDERS, os.environ["PATH"]]),
    "CMAKE_PREFIX_PATH": str(PREFIX),
}


def run(*command, **options):
    """What the command printed. It must succeed."""
    options = {"env": ENVIRONMENT} | options
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


@contextlib.contextmanager
def serving(*arguments, env=ENVIRONMENT):
    """Yields the URL of a daemon."""
    command = ["dioramad", "--listen", "127.0.0.1:0", *map(str, arguments)]
    with subprocess.Popen(command, env=env, cwd="/", stdout=subprocess.PIPE, text=True) as daemon:
        try:
            ready = daemon.stdout.readline()
            assert ready.startswith("listening on ")
            yield ready.split()[-1]
        finally:
            daemon.terminate()
    assert daemon.returncode == 0


@contextlib.contextmanager
def database():
    """Yields the URL of an empty PostgreSQL database."""
    command = [BUILD / "bin/throwaway_postgres"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()


@functools.cache
def commands(*words):
    """Maps a program and each of its subcommands, as tuples of words, to the flags that its help lists."""
    text = run(*words, "--help")
    names = " ".join(re.findall(r"^ {2,4}(-\S+)", text, re.MULTILINE))
    found = {words: set(re.findall(r"--[\w-]+", names))}
    for name in re.findall(r"^  ([a-z][a-z-]*)(?:, [a-z-]+)*  ", text, re.MULTILINE):
        found |= commands(*words, name)
    return found
