"""The exceptions of the client: one class for each of the server's error codes."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar


@dataclass(frozen=True)
class Obstacle:
    """Someone else's change or lock, which stood in the way."""

    node: int
    property: str
    """Such as "position" or "metadata.owner". Empty for a lock, or for the node as a whole."""
    value: Any
    user: str
    revision: int

    @classmethod
    def _from_wire(cls, fields: Mapping[str, Any]) -> Obstacle:
        value = json.loads(fields["value"] or "null")
        return cls(fields["node"], fields["property"], value, fields["user"], fields["revision"])


class DioramaError(Exception):
    """The base of every error. `command` is the index in its batch of the command at fault, and `field` its field."""

    code: ClassVar[str] = "unknown"

    def __init__(
        self, message: str, *, command: int | None = None, field: str = "", obstacle: Obstacle | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.command = command
        self.field = field
        self.obstacle = obstacle

    def __str__(self) -> str:
        text = self.message if self.message.startswith(self.field) else f"{self.field}: {self.message}"
        return f"{text} (command {self.command} of its batch)" if self.command else text

    @staticmethod
    def _from_wire(fields: Mapping[str, Any]) -> DioramaError:
        kind = next((kind for kind in DioramaError.__subclasses__() if kind.code == fields["code"]), DioramaError)
        obstacle = fields["obstacle"] and Obstacle._from_wire(fields["obstacle"])
        return kind(fields["message"], command=fields["command"], field=fields["field"], obstacle=obstacle)


class Malformed(DioramaError):
    """A message or a file is not what it should be."""

    code = "malformed"


class InvalidArgument(DioramaError, ValueError):
    """An unknown field, or a wrong type, shape or value."""

    code = "invalid_argument"


class NotFound(DioramaError, KeyError):
    """There is no such scene, node, entity, clip, timer or asset."""

    code = "not_found"


class AmbiguousName(DioramaError):
    """The name or path fits several things."""

    code = "ambiguous_name"


class Cycle(DioramaError):
    """A node would become its own ancestor."""

    code = "cycle"


class SingularTransform(DioramaError):
    """The command needs the inverse of a frame that has none."""

    code = "singular_transform"


class LimitExceeded(DioramaError):
    """Something is too large, or there are too many."""

    code = "limit_exceeded"


class Conflict(DioramaError):
    """The request does not fit the present state, as when a precondition fails."""

    code = "conflict"


class Locked(DioramaError):
    """Someone else holds a lock. `obstacle` says who."""

    code = "locked"


class Unauthorized(DioramaError):
    """The token is missing, wrong or revoked."""

    code = "unauthorized"


class Forbidden(DioramaError):
    """The caller may not do that."""

    code = "forbidden"


class Unsupported(DioramaError):
    """This version cannot do that."""

    code = "unsupported"


class Expired(DioramaError):
    """The request may or may not have been applied, and nobody can tell any more."""

    code = "expired"


class Unavailable(DioramaError, ConnectionError):
    """The server, its store or its renderer cannot be reached now."""

    code = "unavailable"


class TimedOut(DioramaError, TimeoutError):
    """No answer came in time. A batch that was sent may still apply."""

    code = "timed_out"


class Damaged(DioramaError):
    """Data failed its check."""

    code = "damaged"


class CallbackError(DioramaError):
    """A callback raised the exception that is this one's `__cause__`."""

    code = "callback"
