"""Assets and glTF models, to and from the server."""

from __future__ import annotations

import hashlib
import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from .. import _assets as assets
from .._arrays import Color
from .._model_files import side_files
from .._node import Node, NodeRef, ref
from .._outbox import Kind
from .._wire.writer import encode_buffer
from ..errors import Damaged, InvalidArgument, Unavailable
from .base import SceneBase

_OTHER_MODEL_FORMATS = {".gltf", ".obj", ".fbx", ".stl", ".ply", ".dae", ".usd", ".usdz"}
_CHUNK_BYTES = 4 << 20
# Sending this much at once is quicker than first asking whether it is needed.
_SMALL_BYTES = 64 << 10
_SETBACKS_MAX = 8


class ModelWarning(UserWarning):
    """An import or an export left something out, or changed it."""


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, ModelWarning, stacklevel=3)


class Transfers(SceneBase):
    def upload(self, source: bytes | str | os.PathLike[str]) -> str:
        """Stores these bytes, or this file's, unless the server has them. Returns the asset's id."""
        data = memoryview(Path(source).read_bytes() if isinstance(source, (str, os.PathLike)) else source)
        asset = hashlib.sha256(data).hexdigest()
        offset = setbacks = 0
        chunk = data if len(data) <= _SMALL_BYTES else data[:0]
        while setbacks <= _SETBACKS_MAX:
            request = {"id": asset, "size": len(data), "offset": offset, "data": chunk}
            received = self._session.ask("PutAsset", request)["bytes"]
            if received == len(data):
                return asset
            setbacks += len(chunk) > 0 and received <= offset
            offset, chunk = received, data[received : received + _CHUNK_BYTES]
        raise Unavailable(f"the server lost the upload of {asset} again and again")

    def download(self, asset: str) -> bytes:
        data = bytearray()
        while True:
            chunk = self._session.ask("GetAsset", {"id": asset, "offset": len(data)})
            data += chunk["data"].data
            if len(data) >= chunk["size"] or len(chunk["data"]) == 0:
                break
        if hashlib.sha256(data).hexdigest() != asset:
            raise Damaged(f"the bytes that came for the asset {asset} do not have that hash")
        return bytes(data)

    def upload_image(self, image: assets.Image) -> str:
        """The id of an image is returned as it is."""
        if isinstance(image, str) and re.fullmatch("[0-9a-f]{64}", image):
            return image
        return self.upload(assets.encode_image(image))

    def upload_geometry(
        self,
        vertices: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        topology: assets.Topology = "triangles",
        colors: Color | None = None,
        **fields: Any,
    ) -> str:
        """For `Mesh.geometry`. `colors` are sRGB, and `fields` are the others in docs/assets.md, such as `normals`."""
        return self.upload(assets.encode_geometry(vertices, indices, topology, colors, fields))

    def upload_surface(self, **fields: Any) -> str:
        """For `Mesh.surface`, with the fields in docs/assets.md. A texture is an image, or a dict that has one."""
        for name, value in fields.items():
            if name.endswith("_texture") and value is not None:
                texture = dict(value) if isinstance(value, Mapping) else {"image": value}
                fields[name] = texture | {"image": self.upload_image(texture["image"])}
        return self.upload(encode_buffer("Surface", fields, b"DSUR"))

    def upload_matrices(self, matrices: ArrayLike) -> str:
        """For `Mesh.instances` and `Mesh.inverse_binds`: (n, 4, 4) matrices, or (n, 3) translations."""
        return self.upload(assets.encode_matrices(matrices))

    def import_model(
        self, model: bytes | str | os.PathLike[str], name: str | None = None, parent: NodeRef | None = None
    ) -> Node:
        """Adds a .gltf or .glb under a new group node, which it returns. That is named after the file by default."""
        self._refuse_in_batch("import_model")
        if isinstance(model, bytes):
            data, folder, own_name = model, None, "model"
        else:
            data, folder, own_name = Path(model).read_bytes(), Path(model).parent, Path(model).name
        files = [{"uri": uri, "asset": self.upload(path)} for uri, path in side_files(data, folder).items()]
        request = {"model": self.upload(data), "files": files, "parent": ref(parent), "name": name or own_name}
        answer = self._session.ask("ImportModel", request, Kind.ORDER)
        self._session.ask("Sync", {})
        _warn(answer["warnings"])
        return Node(self, int(answer["receipt"]["created"][0]))

    def export_model(self, file: str | os.PathLike[str] | None = None, node: NodeRef | None = None) -> bytes:
        """The scene, or one subtree, as a .glb. It is also written to `file`, if there is one."""
        self._refuse_in_batch("export_model")
        if file is not None and Path(file).suffix.lower() in _OTHER_MODEL_FORMATS:
            raise InvalidArgument(f"gets a .glb, so it cannot be named {os.fspath(file)!r}", field="file")
        self._session.ask("Sync", {})
        answer = self._session.ask("ExportModel", {"node": ref(node)})
        data = self.download(answer["model"])
        if file is not None:
            Path(file).write_bytes(data)
        _warn(answer["warnings"])
        return data
