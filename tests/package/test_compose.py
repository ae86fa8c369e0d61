"""The compose files, as far as they can be checked with no Docker engine."""

import re
import subprocess

import pytest
import yaml
from installed import CHECKOUT, ENVIRONMENT, commands, run

SINGLE, CLUSTER = CHECKOUT / "docker/compose.yaml", CHECKOUT / "docker/compose.cluster.yaml"


def config(file):
    return ["docker-compose", "--file", file, "config"]


def services(file):
    return yaml.safe_load(run(*config(file), env=ENVIRONMENT | {"POSTGRES_PASSWORD": "a@b/c"}))["services"]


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
