"""Finds a glTF model's side files. A model is a stranger's file, so it must not be able to name any other."""

from __future__ import annotations

import json
from pathlib import Path
from urllib.parse import unquote

from .errors import Forbidden, NotFound

_GLB_JSON_START = 20


def _uris(model: bytes) -> list[str]:
    if model.startswith(b"glTF"):
        model = model[_GLB_JSON_START : _GLB_JSON_START + int.from_bytes(model[12:16], "little")]
    try:
        document = json.loads(model.rstrip(b"\0"))
        uris = [item["uri"] for kind in ("buffers", "images") for item in document.get(kind, ()) if "uri" in item]
        return [uri for uri in uris if not uri.lower().startswith("data:")]
    except (ValueError, TypeError, AttributeError, RecursionError):
        return []  # The server says what is wrong with it.


def _side_file(folder: Path, uri: str) -> Path:
    text = unquote(uri).replace("\\", "/")
    relative = Path(text)
    plain = not (":" in uri.partition("/")[0] or "\0" in text or relative.is_absolute() or ".." in relative.parts)
    if not plain or not (folder / relative).resolve().is_relative_to(folder):
        raise Forbidden(f"the side file {uri!r} is outside the model's own folder")
    if not (folder / relative).is_file():
        raise NotFound(f"the side file {text!r} is not in {folder}")
    return folder / relative


def side_files(model: bytes, folder: Path | None) -> dict[str, Path]:
    """By URI."""
    uris = _uris(model)
    if folder is None:
        if uris:
            raise NotFound(f"the model needs the side file {uris[0]!r}; give its path, and not its bytes")
        return {}
    return {uri: _side_file(folder.resolve(), uri) for uri in uris}
