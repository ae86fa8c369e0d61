"""Several addresses. Two proxies to one daemon stand for a cluster's daemons."""

import contextlib

import diorama
import pytest
from diorama._addresses import Rotation, parse_addresses
from support import Proxy, metric, server_nodes


@pytest.fixture
def other(daemon):
    with contextlib.closing(Proxy(daemon.url)) as running:
        yield running


def test_an_address_has_its_schemes_port_and_a_list_may_have_blanks_and_empty_places():
    assert diorama.Server("a,tcp://b,[::1]").address == "http://a:7400,http://b:7400,http://[::1]:7400"
    assert diorama.Server([",ws://a/v1/ws, wss://b ,", "unix:c\r\n"]).address == "http://a:80,https://b:443,unix:c"
    for bad in ("", " , ", [], "a:1,b:x"):
        with pytest.raises(diorama.InvalidArgument, match="is not a server address"):
            diorama.Server(bad)


def test_addresses_take_turns_and_a_silent_one_is_passed_over_for_a_while():
    rotation = Rotation(parse_addresses("a,b,c"))

    def turns(now, count):
        return "".join(rotation.advance(now) or f"{rotation.current.host}{rotation.patience_s}" for _ in range(count))

    assert turns(0, 4) == "a3b3c3a3"
    rotation.note_silence(0)
    assert turns(0, 4) == "b3c3b3c3"
    assert turns(10, 3) == "a6b3c3"
    for expected in ("a3", "b3", "c3", "a6", "b6", "c6", "a12"):
        assert turns(70, 1) == expected
        rotation.note_silence(70)


def test_the_first_connection_goes_on_to_the_next_address_and_names_each_that_failed(join, proxy, other, monkeypatch):
    monkeypatch.setenv("DIORAMA_SERVER", f"{proxy.url}, {other.url}")
    proxy.close()
    scene = join(None)
    assert scene.url.startswith(other.url)
    assert scene.server.create_scene("by the second", clock="manual").clock == "manual"
    with pytest.raises(diorama.NotFound):
        diorama.connect("missing")

    scene.close()
    other.close()
    for attempt in (lambda: diorama.connect(scene.name), diorama.Server().list_scenes):
        with pytest.raises(diorama.Unavailable, match=f"{proxy.url}.*{other.url}"):
            attempt()


def test_a_client_leaves_an_address_that_freezes_and_its_writes_apply_once(daemon, scene, join, proxy, other):
    writer = join([proxy.url, other.url], timeout=45)  # Less than the silence that ends a lone address's connection.
    repeats = metric(daemon.url, "batches_repeated_total")
    proxy.losing_answers = True
    writer.create("once")
    assert writer.history.create_version("first").revision == 1
    assert [node["name"] for node in server_nodes(scene)] == ["once"]
    assert metric(daemon.url, "batches_repeated_total") > repeats


def test_an_http_read_whose_answer_was_lost_is_repeated_and_a_write_never_is(scene, join, proxy, other):
    scene.add("/arm")
    scene.add("/leg")
    history = join([proxy.url, other.url], subscribe=False).history
    proxy.cutting_answers_to = b"/v1/scenes/"
    with pytest.raises(diorama.Unavailable):
        history.restore(1)
    assert [entry.revision for entry in history.list().entries] == [3, 2, 1]
