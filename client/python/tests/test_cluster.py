"""The client against three real daemons on a real PostgreSQL."""

import contextlib
import os
import signal
import subprocess

import diorama
import pytest
from diorama import testkit


@pytest.fixture
def add_member(tmp_path):
    program = diorama.find_daemon().with_name("throwaway_postgres")
    with contextlib.ExitStack() as stack:
        database = stack.enter_context(subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        store = ["--store", database.stdout.readline().decode().strip()]
        yield lambda *flags: stack.enter_context(testkit.Daemon(tmp_path, arguments=[*store, *flags]))


@pytest.fixture
def members(add_member):
    return [add_member() for _ in range(3)]


def owner_first(members, scene):
    listed = members[0].request("GET", "/v1/cluster")["members"]
    (url,) = [member["url"] for member in listed if scene in member["scenes"]]
    return sorted(members, key=lambda member: member.url != url)


def test_clients_work_through_other_daemons_and_outlive_a_dead_owner_and_a_frozen_daemon(members):
    ball = members[0].connect("lab").add("/ball").id
    owner, near, far = owner_first(members, "lab")
    addresses = [near.url, far.url, owner.url]
    with diorama.connect("lab", addresses) as writer, diorama.connect("lab", addresses[::-1]) as reader:

        def nudge_through(mishap):
            for step in range(20):
                if step == 10:
                    mishap()
                with writer.batch(wait=False):
                    writer[ball].translate((1, 0, 0))
            writer.flush()
            reader.sync()
            return reader[ball].position[0]

        assert nudge_through(owner.kill) == 20
        assert nudge_through(lambda: os.kill(near.pid, signal.SIGSTOP)) == 40
        assert writer.url.startswith(far.url)
        assert writer.history.create_version("afterwards").revision == reader.revision
        assert testkit.view_hash(reader) == far.hash("lab").hash
        near.kill()


def test_a_client_comes_back_to_the_daemon_that_passed_it_on_to_an_owner_which_froze(add_member):
    owner = add_member()
    owner.connect("lab").add("/before")
    near, far = add_member("--lease", "600"), add_member("--lease", "600")
    with diorama.connect("lab", [near.url, owner.url, far.url]) as writer:
        os.kill(owner.pid, signal.SIGSTOP)
        writer.add("/after")
        owner.kill()
        assert writer.url.startswith(near.url)
