import contextlib
import itertools

import diorama
import pytest
from diorama import testkit
from support import Proxy

pytest_plugins = ["diorama.testkit.plugin"]

_scene_numbers = itertools.count()


@pytest.fixture(autouse=True)
def _no_settings_from_the_environment(monkeypatch):
    for name in ("DIORAMA_SERVER", "DIORAMA_TOKEN", "DIORAMA_TOKEN_FILE", "DIORAMA_CA_FILE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    with testkit.Daemon(tmp_path_factory.mktemp("store"), manual_clock=False) as running:
        yield running


@pytest.fixture
def join(daemon):
    """Connects one more client to this test's own scene, whose clock is manual unless the first says otherwise."""
    name = f"scene-{next(_scene_numbers)}"
    with contextlib.ExitStack() as clients:

        def connect(server=daemon.url, **options):
            return clients.enter_context(diorama.connect(name, server, **{"create": True, "clock": "manual"} | options))

        yield connect


@pytest.fixture
def scene(join):
    return join(user="ada")


@pytest.fixture
def proxy(daemon):
    with contextlib.closing(Proxy(daemon.url)) as running:
        yield running
