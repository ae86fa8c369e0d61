"""Transports, tokens, lost connections and restarts."""

import os
import signal
import socket
import subprocess
import tempfile

import diorama
import pytest
from support import assert_close, metric, port_of, server_nodes


def test_the_unix_socket_reaches_the_same_scene():
    # Not pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder, diorama.start(arguments=["--unix-socket", f"{folder}/s"]) as scene:
        scene.add("/by-tcp")
        with diorama.connect("main", f"unix:{folder}/s") as local:
            assert "/by-tcp" in local
            assert [info.name for info in local.server.list_scenes()] == ["main"]
            with pytest.raises(diorama.Conflict, match="Unix socket"):
                _ = local.url


def test_scenes_are_created_listed_and_deleted(daemon, monkeypatch):
    monkeypatch.setenv("DIORAMA_SERVER", daemon.url)
    server, listed = diorama.Server(), diorama.SceneInfo("listed", "manual", 30, in_memory=False)
    with pytest.raises(diorama.NotFound):
        diorama.connect("listed")
    assert server.create_scene("listed", clock="manual", tick_rate=30) == listed
    with diorama.connect("listed") as scene:
        assert listed in server.list_scenes()
        server.delete_scene("listed")
        with pytest.raises(diorama.NotFound):
            scene.wait()
        assert (scene.status.state, scene.status.reason.code) == ("closed", "not_found")
    assert listed not in server.list_scenes()


def test_a_read_only_client_follows_the_scene_and_cannot_write(scene, join):
    reader = join(read_only=True)
    with pytest.raises(diorama.Forbidden):
        reader.add("/graffiti")
    scene.add("/arm")
    reader.sync()
    assert (reader.role, [node.name for node in reader]) == ("viewer", ["arm"])


def test_a_bad_address_and_an_absent_server_fail_at_once():
    with pytest.raises(diorama.InvalidArgument, match="not a server address"):
        diorama.connect("main", "ftp://127.0.0.1:1/x")
    with pytest.raises(diorama.InvalidArgument, match=r"connect\(SCENE, ADDRESS\)"):
        diorama.connect("http://127.0.0.1:1")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="cannot connect"):
            diorama.connect("main", f"127.0.0.1:{unused.getsockname()[1]}")


def test_tls_is_verified(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run(
        ["openssl", *request.split(), "subjectAltName=IP:127.0.0.1", *files], check=True, capture_output=True
    )
    with diorama.Daemon(arguments=["--tls-cert", certificate, "--tls-key", key]) as daemon:
        url = f"https://127.0.0.1:{port_of(daemon.url)}"
        with diorama.connect("main", url, ca_file=certificate, create=True) as scene:
            data = bytes(range(256)) * 4096
            assert scene.download(scene.upload(data)) == data
            assert scene.add("/node").path == "/node"
        with pytest.raises(diorama.Unavailable, match="is not trusted: self"):
            diorama.connect("main", url)
        with pytest.raises(diorama.Unavailable, match="is not trusted: Hostname mismatch"):
            diorama.connect("main", url.replace("127.0.0.1", "localhost"), ca_file=certificate)
        with pytest.raises(diorama.InvalidArgument, match="is for an https:// server"):
            diorama.connect("main", url.replace("https", "http"), ca_file=certificate)

        monkeypatch.setenv("DIORAMA_CA_FILE", str(certificate))
        for server in (url, url.replace("https", "http")):
            assert [info.name for info in diorama.Server(server).list_scenes()] == ["main"]


@pytest.mark.parametrize("content", [None, b" \r\n", "dio_1_token".encode("utf-16")], ids=["missing", "empty", "utf16"])
def test_a_token_file_that_holds_no_token_is_named(daemon, tmp_path, monkeypatch, content):
    file = tmp_path / "my-token"
    if content is not None:
        file.write_bytes(content)
    monkeypatch.setenv("DIORAMA_TOKEN_FILE", str(file))
    with pytest.raises(diorama.InvalidArgument, match=r"my-token.*DIORAMA_TOKEN_FILE"):
        daemon.connect()


def test_tokens_give_a_user_a_role_and_a_subtree_until_they_are_revoked(tmp_path, monkeypatch):
    file = tmp_path / "admin-token"
    with diorama.Daemon(arguments=["--auth", "--admin-token-file", file]) as daemon:
        for wrong in (None, "dio_1_wrong"):
            with pytest.raises(diorama.Unauthorized):
                daemon.connect(token=wrong)
        monkeypatch.setenv("DIORAMA_TOKEN_FILE", str(file))
        admin_token = file.read_text().strip()
        file.write_text(f"{admin_token}\r\n", encoding="utf-8-sig")  # As an editor on Windows may save it.

        with daemon.connect() as admin:
            admin.add("/hall/stand/vase")
            with daemon.connect(token=admin.server.create_token("ada", "viewer", "main").token, user="eve") as viewer:
                assert (viewer.user, viewer.role) == ("ada", "viewer")
                with pytest.raises(diorama.Forbidden):
                    viewer.add("/graffiti")

            issued = admin.server.create_token("ada", "editor", "main", "/hall/stand")
            assert issued.token not in repr(issued)
            assert issued.id in [token.id for token in admin.server.list_tokens()]
            with daemon.connect(token=issued.token) as confined:
                assert confined.subtree == confined.server.me().subtree == admin["stand"].id
                confined.add("/vase/flower")
                assert [node.path for node in confined] == ["/vase", "/vase/flower"]
                assert len(confined) == len(confined.arrays().ids) == 2
                admin.sync()
                assert "/hall/stand/vase/flower" in admin
                admin.server.revoke_token(issued.id)
                with pytest.raises(diorama.Unauthorized):
                    confined.wait()


@pytest.mark.parametrize("encoding", ["plain", "packed"])
def test_a_lost_connection_resumes_with_no_snapshot_and_no_event_lost(daemon, scene, join, proxy, encoding):
    node = scene.add("/room/node", position=(1, 2, 3))
    roamer, heard = join(proxy.url, encoding=encoding, view="/room"), []
    roamer.on_connection(lambda status: heard.append(status.state))
    roamer.on_event(lambda event: heard.append(event.name))
    proxy.go_down(roamer)
    node.translate((1, 0, 0))
    scene["/room"].name = "renamed"
    scene.emit("meanwhile")
    snapshots = metric(daemon.url, "snapshots_sent_total")
    proxy.admitting.set()
    roamer.sync()
    assert heard == ["connecting", "meanwhile", "connected"]
    assert_close(roamer[node.id].position, [2, 2, 3])
    assert metric(daemon.url, "snapshots_sent_total") == snapshots


def test_a_batch_whose_answer_was_lost_applies_exactly_once(daemon, scene, join, proxy):
    scene.add("/node")
    writer = join(proxy.url)
    repeats = metric(daemon.url, "batches_repeated_total")
    proxy.losing_answers = True
    with writer.batch(wait=False) as unanswered:
        writer["/node"].translate((1, 0, 0))
    scene.wait_until(lambda: scene["/node"].position[0] == 1)
    proxy.go_down(writer)
    with writer.batch(wait=False):
        writer["/node"].translate((10, 0, 0))
    with writer.batch(wait=False, transient=True) as dropped:
        writer["/node"].translate((100, 0, 0))
    proxy.admitting.set()
    writer.flush()
    assert unanswered.wait().revision == 2
    assert server_nodes(scene)[0]["position"] == [11, 0, 0]
    assert metric(daemon.url, "batches_repeated_total") == repeats + 1
    with pytest.raises(diorama.Unavailable):
        dropped.wait()


def test_a_renders_batch_applies_once_though_its_pictures_are_lost(scene, join, proxy):
    scene.add("/node")
    writer = join(proxy.url)
    proxy.losing_answers = True
    with writer.draft() as batch:
        writer["/node"].translate((1, 0, 0))
    wait = writer.start_render([diorama.Shot(width=8, height=8)], batch=batch)
    scene.wait_until(lambda: scene["/node"].position[0] == 1)
    proxy.go_down(writer)
    proxy.admitting.set()
    with pytest.raises(diorama.Expired):
        wait()
    assert_close(writer["/node"].position, [1, 0, 0])


def test_a_write_that_timed_out_unsent_is_never_sent(join, proxy):
    scene = join(proxy.url)
    proxy.go_down(scene)
    scene.timeout = 0
    with pytest.raises(diorama.Unavailable, match="never sent"):
        scene.add("/late")
    scene.timeout = 60
    proxy.admitting.set()
    scene.sync()
    assert server_nodes(scene) == []


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_client_survives_a_restart_and_loses_no_batch(tmp_path, ending):
    with diorama.Daemon(tmp_path) as first, first.connect(encoding="packed") as scene:
        still, node, heard = scene.add("/still", position=(1, 2, 3)), scene.add("/node"), []
        scene.flush()
        scene.on_change(lambda change: heard.append(change.name))
        for step in range(60):
            if step == 30:
                os.kill(first.pid, ending)
            with scene.batch(wait=False):
                node.translate((1, 0, 0))
        first.stop()
        with diorama.Daemon(tmp_path, port=port_of(first.url)):
            scene.sync()
            assert_close([node.position, still.position], [[60, 0, 0], [1, 2, 3]])
            assert server_nodes(scene)[1]["position"] == [60, 0, 0]
            assert set(heard) == {"node"}
            assert scene.create("afterwards").id > node.id
            scene.flush()


def test_a_scene_that_ended_with_its_daemon_starts_afresh():
    with diorama.Daemon() as first, first.connect(in_memory=True) as scene:
        scene.add("/old")
        first.stop()
        with scene.batch(wait=False) as orphan:
            scene["/old"].visible = False
        with diorama.Daemon(port=port_of(first.url)):
            with pytest.raises(diorama.Expired, match="replaced"):
                orphan.wait()
            scene.create("new")
            assert [node.name for node in scene] == ["new"]


def test_a_delta_that_does_not_fit_is_mended_by_a_snapshot(scene, join):
    node = scene.add("/node")
    damaged, heard = join(encoding="packed"), []
    damaged.on_events_missed(lambda: heard.append("missed"))
    with damaged._reading() as replica:
        replica.clear()
    node.position = (1, 2, 3)
    damaged.sync()
    assert_close(damaged["/node"].position, [1, 2, 3])
    assert heard
