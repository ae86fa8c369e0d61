"""The pytest plugin, which pytest finds by itself once the package is installed.

@pytest.mark.diorama(faults="all", fault_seed=7)  # Optional: the arguments of testkit.Daemon.
def test_the_bot(diorama_daemon): ...
"""

from __future__ import annotations

from collections.abc import Iterator

import pytest

from .._scene.scene import Scene
from ._daemon import Daemon


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "diorama(**options): the arguments of the test's diorama.testkit.Daemon")


@pytest.fixture
def diorama_daemon(request: pytest.FixtureRequest) -> Iterator[Daemon]:
    """A Diorama daemon of the test's own, with a manual clock. Its log is shown if the test fails."""
    marker = request.node.get_closest_marker("diorama")
    with Daemon(*marker.args, **marker.kwargs) if marker else Daemon() as daemon:
        yield daemon
    print(daemon.log, end="")


@pytest.fixture
def diorama_scene(diorama_daemon: Daemon) -> Scene:
    """A client of the scene "main" on that daemon."""
    return diorama_daemon.connect()
