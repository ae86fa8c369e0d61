"""The Python client of Diorama, a networked scene server.

import diorama

scene = diorama.start()
scene.add_box("/crate", color="#e8a33d")
scene.show()
"""

from . import actions, rotations
from ._listeners import Listener
from ._replica.tracker import Update
from ._replica.values import NodeCamera
from ._scene.animation import Clock, Track
from ._scene.base import NodeArrays
from ._scene.callbacks import Change, Event
from ._scene.collaboration import Lease, Lock, Participant
from ._scene.pictures import Hit, Picture, Shot
from ._scene.transfers import ModelWarning
from .batch import Batch, Receipt
from .daemon import Daemon, find_daemon, start
from .entities import Camera, Emitter, Entity, Light, Mesh, Sprite, Varied
from .errors import (
    AmbiguousName,
    CallbackError,
    Conflict,
    Cycle,
    Damaged,
    DioramaError,
    Expired,
    Forbidden,
    InvalidArgument,
    LimitExceeded,
    Locked,
    Malformed,
    NotFound,
    Obstacle,
    SingularTransform,
    TimedOut,
    Unauthorized,
    Unavailable,
    Unsupported,
)
from .node import Node, NodeRef
from .scene import Scene, SceneInfo, connect, delete_scene, list_scenes

__version__ = "0.1.0"

__all__ = [
    "AmbiguousName", "Batch", "CallbackError", "Camera", "Change", "Clock", "Conflict", "Cycle", "Daemon", "Damaged",
    "DioramaError", "Emitter", "Entity", "Event", "Expired", "Forbidden", "Hit", "InvalidArgument", "Lease", "Light",
    "LimitExceeded", "Listener", "Lock", "Locked", "Malformed", "Mesh", "ModelWarning", "Node", "NodeArrays",
    "NodeCamera", "NodeRef", "NotFound", "Obstacle", "Participant", "Picture", "Receipt", "Scene", "SceneInfo", "Shot",
    "SingularTransform", "Sprite", "TimedOut", "Track", "Unauthorized", "Unavailable", "Unsupported", "Update",
    "Varied", "actions", "connect", "delete_scene", "find_daemon", "list_scenes", "rotations", "start",
]  # fmt: skip
