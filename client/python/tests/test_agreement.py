"""What the client lists by hand, against the schemas and the daemon. These fail when a schema gains what it lacks."""

import dataclasses
import inspect
import re

import diorama
import pytest
from diorama._wire.schema import fields_of
from support import PACKAGE, route, server_nodes


def names_in(kind):
    return {field.name for field in dataclasses.fields(kind)}


def test_every_property_is_an_attribute_of_a_node(scene):
    node = scene.create()
    assert [name for name in fields_of("Properties") if not hasattr(node, name)] == []


def test_every_command_and_error_code_has_a_spelling():
    source = "".join(file.read_text() for file in (PACKAGE / "diorama").rglob("*.py"))
    assert [op for op in fields_of("Command")["op"].choices if f'"{op}"' not in source] == []
    assert set(fields_of("Error")["code"].choices) < {kind.code for kind in diorama.DioramaError.__subclasses__()}


def test_every_command_is_a_method_under_its_json_name():
    ops = {re.sub("(?<=.)([A-Z])", r"_\1", op).lower() for op in fields_of("Command")["op"].choices}
    methods = {
        name for kind in (diorama.Node, diorama.Scene) for name, _ in inspect.getmembers(kind, inspect.isfunction)
    }
    assert ops - methods == {"ensure", "scale"}  # They are `add` and `scale_by`.


def test_every_action_is_a_function_or_a_method():
    types = fields_of("Action")["type"].choices
    assert [
        name for name in types if not hasattr(diorama.actions, name) and not hasattr(diorama.actions.Action, name)
    ] == []


@pytest.mark.parametrize("table", fields_of("Entity")["data"].choices)
def test_an_entity_has_the_fields_of_its_schema_and_the_defaults_of_json(scene, table):
    kind, fields = getattr(diorama, table), set(fields_of(table))
    if "material" in fields:
        fields ^= {"material", *fields_of("Material")}
    assert names_in(kind) == fields | {"name", "id"}

    node = scene.create()
    node.attach(kind())
    route(scene, "commands", [{"op": "attach", "node": node.id, "entity": {"type": table.lower()}}])
    ours, theirs = (entity | {"id": 0} for entity in server_nodes(scene)[0]["entities"])
    assert ours == theirs


def test_a_shot_has_the_schemas_settings_and_defaults():
    shot = diorama.Shot()
    plain = {name: field.default for name, field in fields_of("Shot").items() if field.kind == "scalar"}
    del plain["jpeg_quality"]  # Pictures come as arrays.
    assert {name: getattr(shot, name) for name in plain} == plain


@pytest.mark.parametrize(
    "table", ["Event", "Hit", "Lock", "Obstacle", "Participant", "Presence", "Receipt", "SceneClock", "SceneSettings"]
)
def test_a_record_has_the_fields_of_its_schema(table):
    assert names_in(getattr(diorama, table)) == set(fields_of(table))
