"""The Python client of Diorama, a networked scene server.

import diorama

scene = diorama.start()
scene.add_box("/crate", color="#e8a33d")
scene.show()
"""

from . import actions, rotations
from ._batch import Batch, Receipt
from ._connect import connect
from ._daemon import Daemon, find_daemon, start
from ._entities import Camera, Emitter, Entity, Light, Mesh, Sprite, Varied
from ._history import Diff, History, HistoryEntry, HistoryPage, Version
from ._listeners import Listener
from ._node import Node, NodeRef
from ._replica.tracker import Update
from ._replica.values import NodeCamera
from ._scene.animation import ClipInfo, SceneClock, Track
from ._scene.base import NodeArrays
from ._scene.callbacks import Event, NodeChange
from ._scene.collaboration import Lease, Lock, Participant, Pose, Presence, Roster
from ._scene.pictures import Hit, Picture, Shot
from ._scene.scene import Scene
from ._scene.transfers import ModelWarning
from ._server import Caller, SceneInfo, SceneSettings, Server, Token
from ._session import ConnectionStatus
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

__version__ = "0.1.0"

__all__ = [
    "AmbiguousName", "Batch", "CallbackError", "Caller", "Camera", "ClipInfo", "Conflict", "ConnectionStatus", "Cycle",
    "Daemon", "Damaged", "Diff", "DioramaError", "Emitter", "Entity", "Event", "Expired", "Forbidden", "History",
    "HistoryEntry", "HistoryPage", "Hit", "InvalidArgument", "Lease", "Light", "LimitExceeded", "Listener", "Lock",
    "Locked", "Malformed", "Mesh", "ModelWarning", "Node", "NodeArrays", "NodeCamera", "NodeChange", "NodeRef",
    "NotFound", "Obstacle", "Participant", "Picture", "Pose", "Presence", "Receipt", "Roster", "Scene", "SceneClock",
    "SceneInfo", "SceneSettings", "Server", "Shot", "SingularTransform", "Sprite", "TimedOut", "Token", "Track",
    "Unauthorized", "Unavailable", "Unsupported", "Update", "Varied", "Version", "actions", "connect", "find_daemon",
    "rotations", "start",
]  # fmt: skip
