"""The client against `diorama conform`."""

import os
import subprocess
import sys

import diorama
import pytest
from support import PACKAGE


@pytest.mark.parametrize("options", ["--encoding plain", "--encoding packed --compress", "--encoding quantised"])
def test_the_client_passes_every_scenario(options):
    daemon = diorama.find_daemon()
    adapter = [sys.executable, "-B", "-m", "diorama.testkit.conform", *options.split()]
    command = [daemon.with_name("diorama"), "conform", "--daemon", daemon, "--", *adapter]
    run = subprocess.run(command, env=os.environ | {"PYTHONPATH": PACKAGE}, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "0 failed, 0 skipped" in run.stdout
