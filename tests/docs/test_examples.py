"""Follows the README and the guides from top to bottom, in an empty folder, with the installed programs.

| A fenced block                        | Is                                                         |
| `sh`                                  | Run in one terminal. It must succeed                       |
| `sh`, ending in "# leave it running"  | Run in a terminal of its own, until Ctrl-C at the end      |
| `text`                                | Lines that the block before it printed. … is any text      |
| Any other                             | Saved, under the file name that is its first line          |
| After `<!-- not run: REASON -->`      | Left out                                                   |

A free port stands in for 7400, the prefix for /usr, and the installed programs for the README's scripts.
"""

import contextlib
import itertools
import re
import signal
import subprocess

import pytest
from installed import ENVIRONMENT, HAS_WHEEL, MANUAL, PREFIX, run
from pages import tokens

GUIDES = ["shared-editing", "remote-rendering", "testing-a-client", "cmake", "operations"]


class Reader:
    def __init__(self, folder, terminals):
        self.folder = folder
        self.terminals = terminals
        self.address = "127.0.0.1:7400"
        self.printed = ""
        self.environment = ENVIRONMENT | {
            "BROWSER": "true",
            "DIORAMA_LISTEN": "127.0.0.1:0",
            "PYTEST_PLUGINS": "" if HAS_WHEEL else "diorama.testkit.plugin",
            "PYTHONUNBUFFERED": "1",
        }

    def follow(self, language, text):
        text = text.replace("127.0.0.1:7400", self.address).replace("/usr/share/", f"{PREFIX}/share/")
        text = text.replace("scripts/python ", "python3 ")
        if language == "text":
            self.expect(text)
        elif language != "sh":
            (self.folder / re.match(r"(#|//) ([\w.]+)\n", text)[2]).write_text(text)
        elif text.endswith("# leave it running\n"):
            self.start(text)
        else:
            self.type(text)

    def type(self, text):
        script = f"{text}\nenv -0 > .variables"
        self.printed = run("bash", "-aeuo", "pipefail", "-c", script, cwd=self.folder, env=self.environment)
        variables = (self.folder / ".variables").read_text().rstrip("\0").split("\0")
        self.environment = dict(variable.split("=", 1) for variable in variables)

    def start(self, text):
        command = ["env", "--default-signal=INT", "bash", "-c", f"exec {text}"]
        process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True)
        self.terminals.callback(interrupt, process)
        self.printed = process.stdout.readline()
        assert self.printed, f"it ended: {text}"
        if self.printed.startswith("listening on "):
            self.address = self.printed.strip().partition("://")[2]
            self.environment["DIORAMA_SERVER"] = self.address

    def expect(self, text):
        lines = iter(self.printed.splitlines())
        for wanted in text.splitlines():
            pattern = ".*".join(map(re.escape, wanted.split("…")))
            assert any(re.fullmatch(pattern, line) for line in lines), f"{wanted} is not in:\n{self.printed}"


def interrupt(process):
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 0, process.args


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{guide}.md" for guide in GUIDES)])
def test_its_examples_work_as_written(page, tmp_path):
    pairs = itertools.pairwise(tokens(MANUAL / page))
    blocks = [block for before, block in pairs if block.type == "fence" and "<!-- not run: " not in before.content]
    assert {"sh", "text"} <= {block.info for block in blocks}
    with contextlib.ExitStack() as terminals:
        reader = Reader(tmp_path, terminals)
        if page == "README.md":
            reader.start("dioramad")
        for block in blocks:
            reader.follow(block.info, block.content)
