"""docs/openapi.yaml against the OpenAPI schema, and against a daemon."""

import contextlib
import fnmatch
import http.client
import json
import re
import urllib.parse
from pathlib import Path

import diorama
import jsonschema
import pytest
import yaml
from installed import MANUAL, PREFIX, database, serving

SPEC = yaml.safe_load((MANUAL / "docs/openapi.yaml").read_text())
OPERATIONS = {
    operation["operationId"]: (method.upper(), path, operation)
    for path, item in SPEC["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}


def resolved(part):
    """With references followed, as a JSON Schema that takes no member which the file leaves out."""
    if isinstance(part, list):
        return [resolved(item) for item in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        _, _, kind, name = part["$ref"].split("/")
        return resolved(SPEC["components"][kind][name])
    part = {key: resolved(value) for key, value in part.items()}
    if part.get("type") == "object":
        part.setdefault("additionalProperties", False)
    if part.get("nullable"):
        part["type"] = [part["type"], "null"]
    return part


class Api:
    """Calls operations by name, and checks each request and reply against the file."""

    def __init__(self, url, token):
        self.url, self.token = url, token
        self.answered = set()

    def __call__(self, name, body=None, status=200, **values):
        method, pattern, operation = OPERATIONS[name]
        operation = resolved(operation)
        query = {key: value for key, value in values.items() if f"{{{key}}}" not in pattern}
        target = pattern.format(**{"scene": "lab"} | values) + (f"?{urllib.parse.urlencode(query)}" if query else "")
        headers = {"Authorization": f"Bearer {self.token}"}
        if body is not None:
            headers["Content-Type"], content = next(iter(operation["requestBody"]["content"].items()))
            if not isinstance(body, bytes):
                if status == 200:
                    jsonschema.validate(body, content["schema"])
                body = json.dumps(body)
        with contextlib.closing(http.client.HTTPConnection(self.url.removeprefix("http://"))) as connection:
            connection.request(method, target, body, headers)
            reply = connection.getresponse()
            assert reply.status == status, f"{name}: {reply.read()}"
            if status == 200:
                self.answered.add(name)
            return checked(reply, operation["responses"].get(str(status), operation["responses"]["default"]))


def checked(reply, described):
    assert {name for name in reply.headers if name.startswith("Diorama-")} <= described.get("headers", {}).keys()
    kind = reply.headers.get_content_type()
    [content] = [content for pattern, content in described["content"].items() if fnmatch.fnmatch(kind, pattern)]
    if kind != "application/json":
        return reply.read(1) if kind.startswith("multipart/") else reply.read()
    body = json.load(reply)
    jsonschema.validate(body, content["schema"], jsonschema.Draft4Validator)
    return body


@pytest.fixture
def api(tmp_path):
    with serving("--data", tmp_path, "--auth", "--faults", "none") as url:
        api = Api(url, (tmp_path / "admin-token").read_text().strip())
        api("createScene", {"clock": "manual"})
        yield api


def test_it_is_valid_openapi():
    jsonschema.validate(SPEC, json.loads(Path("/usr/share/openapi-specification/schemas/v3.0/schema.json").read_text()))
    assert len(OPERATIONS) == sum(len(item.keys() - {"parameters"}) for item in SPEC["paths"].values())
    for path, item in resolved(SPEC["paths"]).items():
        assert [parameter["name"] for parameter in item.get("parameters", [])] == re.findall(r"{(\w+)}", path)


def test_it_has_exactly_the_daemons_routes(api):
    assert {f"{method} {path}" for method, path, _ in OPERATIONS.values()} == set(api("getIndex")["routes"])


def test_it_has_exactly_the_query_parameters_of_each_route(api):
    for name, (_, path, operation) in OPERATIONS.items():
        others = {key: 1 for key in re.findall(r"{(\w+)}", path) if key != "scene"}
        message = api(name, status=400, unknown=1, **others)["error"]["message"]
        taken = set(message.partition("this route takes ")[2].split(", ")) - {"", "none"}
        assert {parameter["name"] for parameter in resolved(operation.get("parameters", []))} == taken, name


def test_it_has_exactly_the_daemons_commands(api):
    message = api("apply", [{"op": "unknown"}], status=400)["error"]["message"]
    ops = re.search("one of (.*), not", message)[1].split(", ")
    assert SPEC["components"]["schemas"]["Command"]["properties"]["op"]["enum"] == ops


def use_scenes(api):
    api("apply", json.loads((PREFIX / "share/diorama/demo.json").read_text()), user="ada")
    api("step", {"dt": 0.1, "ticks": 2})
    for name in ("listScenes", "getScene", "listNodes", "getDrawOrder", "getStats", "getHash"):
        api(name)
    assert api("listClips")["clips"]
    api("getNode", node="sun")
    api("convert", point="1,2,3", to="sun")
    rays = [{"origin": [0, 9, 0], "direction": [0, way, 0]} for way in (1, -1)]
    hits = api("query", {"rays": rays, "box": {"min": [0, 0, 0], "max": [1, 1, 1]}})["hits"]
    assert [hit is None for hit in hits] == [True, False]


def use_history(api):
    api("createVersion", {}, version="first")
    api("apply", [{"op": "set", "node": "sun", "visible": False}, {"op": "destroy", "node": "rim"}])
    assert api("diff", **{"from": "first"})["changed"]
    assert {entry["kind"] for entry in api("listHistory")["entries"]} == {"batch", "motion"}
    api("listPastNodes", revision="first")
    api("listVersions")
    api("restore", {"revision": "first"})
    api("fork", {"name": "copy", "revision": 1})
    api("deleteScene", scene="copy")
    api("deleteVersion", version="first")


def use_frames_and_assets(api):
    picture = api("getFrame", width=8, height=8)
    for kind in ("jpeg", "npy", "raw"):
        api("getFrame", width=8, height=8, format=kind)
    api("watchFrames", width=8, height=8)
    api("getRenderer")
    image = api("uploadAsset", picture)["id"]
    api("putAsset", picture, id=image)
    api("downloadAsset", id=image)
    api("uploadGeometry", {"positions": [[0, 0, 0], [1, 0, 0], [0, 1, 0]]})
    api("uploadSurface", {"base_color_texture": {"image": image}})
    api("uploadMatrices", {"matrices": [[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]]})
    api("importModel", api("exportModel"))


def use_tokens_and_locks(api):
    made = api("createToken", {"user": "bob", "role": "editor", "scene": "lab"})
    api("listTokens")
    with diorama.connect("lab", api.url, token=made["token"]) as scene:
        scene.set_presence("Bob")
        scene.lock("/floor")
        assert api("listParticipants")["participants"]
        assert api("listLocks")["locks"]
        assert api("apply", [{"op": "destroy", "node": "/floor"}], status=423)["error"]["obstacle"]
        api("breakLock", node=scene["/floor"].id)
    api("revokeToken", id=made["id"])


def use_the_daemon(api):
    api("setFaults", faults="split", seed=7)
    for name in ("getFaults", "disconnectAll", "resyncAll", "stall", "endStall"):
        api(name)
    for name in ("getCaller", "getIndex", "getHealth", "getReadiness", "getMetrics", "getEditor"):
        api(name)
    api("getEditorFile", file="index.html")


def use_a_cluster():
    """Returns the operations that were answered."""
    with database() as store, serving("--store", store) as url, serving("--store", store):
        api = Api(url, "")
        api("createScene", {})
        assert len(api("getCluster")["members"]) == 2
        api("drain")
        api("getReadiness", status=503)
    return api.answered


def test_a_real_reply_of_every_operation_fits_it(api):
    for use in (use_scenes, use_history, use_frames_and_assets, use_tokens_and_locks, use_the_daemon):
        use(api)
    assert OPERATIONS.keys() - api.answered - use_a_cluster() == set()
