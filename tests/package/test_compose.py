"""The compose files, as far as they can be checked with no Docker engine."""

import contextlib
import re
import subprocess
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from installed import CHECKOUT, ENVIRONMENT, commands, database, run, serving

SINGLE, CLUSTER = CHECKOUT / "docker/compose.yaml", CHECKOUT / "docker/compose.cluster.yaml"


def config(file):
    return ["docker-compose", "--file", file, "config"]


def services(file, password="a@b/c"):
    return yaml.safe_load(run(*config(file), env=ENVIRONMENT | {"POSTGRES_PASSWORD": password}))["services"]


@pytest.mark.parametrize(("file", "count"), [(SINGLE, 1), (CLUSTER, 3)])
def test_each_daemon_is_the_dockerfiles_and_gets_options_that_exist(file, count):
    daemons = [service for service in services(file).values() if "build" in service]
    assert len(daemons) == count
    for daemon in daemons:
        assert daemon["build"] == {"context": str(CHECKOUT), "dockerfile": "docker/Dockerfile"}
        variables = re.findall(r"\bDIORAMA_(\w+)", " ".join(daemon.get("environment", {})))
        flags = {f"--{name.lower().replace('_', '-')}" for name in variables}
        flags |= {word for word in daemon.get("command", []) if word.startswith("--")}
        assert flags <= commands("dioramad")["dioramad",]


def test_the_cluster_has_no_password_but_the_users():
    environment = ENVIRONMENT | {"POSTGRES_PASSWORD": ""}
    refused = subprocess.run(config(CLUSTER), env=environment, capture_output=True, text=True, check=False)
    assert refused.returncode != 0
    assert "choose a password" in refused.stderr
    cluster = services(CLUSTER)
    assert "ports" not in cluster["postgres"]
    assert cluster["postgres"]["environment"]["POSTGRES_PASSWORD"] == "a@b/c"
    assert cluster["diorama-3"]["environment"]["PGPASSWORD"] == "a@b/c"


def test_three_daemons_that_start_at_once_with_the_clusters_variables_share_one_token_and_their_scenes(tmp_path):
    image = (CHECKOUT / "docker/Dockerfile").read_text().replace("/var/lib/diorama", str(tmp_path))
    variables = dict(re.findall(r"^ENV (DIORAMA_\w+)=(.*)", image, re.MULTILINE))
    with database() as url, contextlib.ExitStack() as daemons, ThreadPoolExecutor() as pool:
        place = urllib.parse.urlsplit(url)
        variables |= services(CLUSTER, place.password)["diorama-1"]["environment"]
        store = variables["DIORAMA_STORE"].replace("@postgres/diorama", f"@127.0.0.1:{place.port}{place.path}")
        env = ENVIRONMENT | variables | {"DIORAMA_STORE": store}
        servers = list(pool.map(lambda _: daemons.enter_context(serving(env=env)), range(3)))

        run("diorama", "--server", servers[0], "create", "lab", "/arm", env=env)
        for server in servers:
            assert "arm" in run("diorama", "--server", server, "tree", "lab", env=env)
            assert server in run("diorama", "--server", servers[0], "cluster", "status", env=env)
        assert len(run("diorama", "--server", servers[2], "token", "list", env=env).splitlines()) == 1
