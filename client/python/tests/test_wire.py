"""The client's FlatBuffers against flatc's, and its decoder against the examples of docs/encodings.md."""

import json
import re
import subprocess

import diorama
import numpy as np
import pytest
from diorama._replica.packing import Unpacker, decompress
from diorama._wire.reader import decode_frame
from diorama._wire.writer import encode_frame, encode_table
from support import CHECKOUT

SCHEMA = CHECKOUT / "schemas/wire.fbs"


def flatc(folder, *arguments):
    subprocess.run(["flatc", "--size-prefixed", "--strict-json", *arguments], cwd=folder, check=True)


def test_flatc_reads_what_the_client_writes(tmp_path):
    create = {"ids": [2**53], "names": ["é"], "positions": np.array([[1.0, 2, 3]])}
    commands = [encode_table("Command", {"op": ("CreateMany", create)}), {"op": ("SetClock", {"paused": False})}]
    (tmp_path / "frame.bin").write_bytes(encode_frame("Submit", {"sequence": 9, "commands": commands}))
    flatc(tmp_path, "--json", "--raw-binary", SCHEMA, "--", "frame.bin")
    assert json.loads((tmp_path / "frame.json").read_text())["message"] == {
        "sequence": 9,
        "commands": [
            {"op_type": "CreateMany", "op": {"ids": [2**53], "names": ["é"], "positions": [{"x": 1, "y": 2, "z": 3}]}},
            {"op_type": "SetClock", "op": {"paused": False}},
        ],
    }


def test_the_client_reads_what_flatc_writes_and_refuses_it_cut_short(tmp_path):
    welcome = {"epoch": 2**63, "settings": {"clock": "manual"}, "ids": {"first": 1, "end": 5}, "user": "é"}
    (tmp_path / "frame.json").write_text(json.dumps({"message_type": "Welcome", "message": welcome}))
    flatc(tmp_path, "--binary", SCHEMA, "frame.json")
    frame = (tmp_path / "frame.bin").read_bytes()
    kind, fields = decode_frame(frame)
    assert (kind, fields["epoch"], fields["ids"], fields["user"]) == ("Welcome", 2**63, (1, 5), "é")
    assert (fields["role"], fields["identity"]) == ("admin", None)
    assert fields["settings"] == {"clock": "manual", "tick_rate": 0, "in_memory": False}
    with pytest.raises(diorama.Malformed):
        decode_frame(frame[:40])


def examples():
    text = (CHECKOUT / "docs/encodings.md").read_text().partition("## Examples")[2]
    return [bytes.fromhex(block.replace("|", "")) for block in re.findall(r"```\n([0-9a-f| \n]+)```", text)]


def unpack(unpacker, data):
    sections = (next(iter(section.items())) for section in unpacker.unpack(data))
    return {(name, node): row for name, rows in sections for node, row in zip(*rows.values(), strict=True)}


def test_the_documented_examples_decode():
    exact, moved, quantised, nudged = examples()
    unpacker = Unpacker()
    unpacker.bind(np.array([1, 3, 4]))
    assert unpack(unpacker, exact)["positions", 3].tobytes() == np.float32([1.5, -0.0, 0]).tobytes()
    assert unpack(unpacker, moved)["positions", 3][0] == np.float32(1.5001)
    rows = unpack(unpacker, quantised)
    assert rows["positions", 4].tolist() == [0.009765625, 0, 10000]
    assert np.array_equal(rows["orientations", 1], np.float32([0, 0.60003906, 0, 0.79997069]))
    assert np.array_equal(rows["scales", 4], np.float32([1, 1, 1.0999756]))
    assert [row[0] * 1024 for row in unpack(unpacker, nudged).values()] == [1027, 8]


def test_damaged_bytes_are_refused_as_such():
    whole = examples()[0]
    cuts = [whole[:size] for size in range(1, len(whole))]
    huge_count = b"\x08\xff\xff\xff\xff\x0f" + whole[2:]
    for data in [*cuts, b"\x03" + whole[1:], b"\x28" + whole[1:], b"\x18" + whole[1:], huge_count]:
        unpacker = Unpacker()
        unpacker.bind(np.array([3]))
        with pytest.raises(diorama.Damaged):
            unpacker.unpack(data)
    with pytest.raises(diorama.Damaged, match="not bound"):
        Unpacker().unpack(whole)
    with pytest.raises(diorama.Damaged):
        decompress(b"not Zstandard")
