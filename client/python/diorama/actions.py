"""Motion that the server runs, for `Node.run_action`. docs/scheduler.md has the rules.

ball.run_action(actions.jump_by((2, 0, 0), 1, height=1).ease("sine_in_out").repeat_forever(), tag="hop")
"""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Color, as_colors
from ._batch import optional_json_text
from .errors import InvalidArgument

Curve = Literal[
    "in", "out", "in_out", "sine_in", "sine_out", "sine_in_out",
    "exponential_in", "exponential_out", "exponential_in_out", "elastic_in", "elastic_out", "elastic_in_out",
    "back_in", "back_out", "back_in_out", "bounce_in", "bounce_out", "bounce_in_out",
]  # fmt: skip


class Action:
    """A description, which can be run on any number of nodes."""

    def __init__(self, kind: str, *children: Action, **fields: Any) -> None:
        self._fields = {"type": kind, "actions": [_action_to_wire(child) for child in children] or None, **fields}

    def __repr__(self) -> str:
        return f"<Action {self._fields['type']}>"

    def then(self, *others: Action) -> Action:
        return sequence(self, *others)

    def repeat(self, times: int) -> Action:
        return Action("repeat", self, times=times)

    def repeat_forever(self) -> Action:
        return Action("repeat_forever", self)

    def speed(self, factor: float) -> Action:
        return Action("speed", self, factor=factor)

    def ease(self, curve: Curve, *, rate: float | None = None, period: float | None = None) -> Action:
        return Action("ease", self, curve=curve, rate=rate, period=period)


def _action_to_wire(action: object) -> dict[str, Any]:
    if not isinstance(action, Action):
        raise InvalidArgument(f"must come from diorama.actions, and cannot be {action!r}", field="action")
    return action._fields


def sequence(*actions: Action) -> Action:
    """One after another."""
    return Action("sequence", *actions)


def spawn(*actions: Action) -> Action:
    """All at once."""
    return Action("spawn", *actions)


def delay(duration: float) -> Action:
    return Action("delay", duration=duration)


def move_by(offset: ArrayLike, duration: float) -> Action:
    return Action("move_by", value=offset, duration=duration)


def move_to(position: ArrayLike, duration: float) -> Action:
    return Action("move_to", value=position, duration=duration)


def jump_by(offset: ArrayLike, duration: float, *, height: float, jumps: int = 1) -> Action:
    return Action("jump_by", value=offset, duration=duration, height=height, jumps=jumps)


def bezier_by(points: ArrayLike, duration: float) -> Action:
    """`points` are two controls and the end, from where the node is."""
    return Action("bezier_by", points=points, duration=duration)


def scale_to(scale: ArrayLike, duration: float) -> Action:
    return Action("scale_to", value=[scale] * 3 if np.isscalar(scale) else scale, duration=duration)


def scale_by(factors: ArrayLike, duration: float) -> Action:
    return Action("scale_by", value=[factors] * 3 if np.isscalar(factors) else factors, duration=duration)


def skew_to(degrees: ArrayLike, duration: float) -> Action:
    return Action("skew_to", value=degrees, duration=duration)


def skew_by(degrees: ArrayLike, duration: float) -> Action:
    return Action("skew_by", value=degrees, duration=duration)


def rotate_2d_to(degrees: ArrayLike, duration: float) -> Action:
    return Action("rotate_2d_to", value=degrees, duration=duration)


def rotate_2d_by(degrees: ArrayLike, duration: float) -> Action:
    return Action("rotate_2d_by", value=degrees, duration=duration)


def rotate_to(orientation: ArrayLike, duration: float) -> Action:
    return Action("rotate_to", value=orientation, duration=duration)


def rotate_by(axis: ArrayLike, degrees: float, duration: float) -> Action:
    return Action("rotate_by", axis=axis, degrees=degrees, duration=duration)


def fade_to(alpha: float, duration: float) -> Action:
    return Action("fade_to", value=[alpha], duration=duration)


def fade_by(alpha: float, duration: float) -> Action:
    return Action("fade_by", value=[alpha], duration=duration)


def tint_to(color: Color, duration: float) -> Action:
    return Action("tint_to", value=as_colors(color, "color")[:3], duration=duration)


def tint_by(change: ArrayLike, duration: float) -> Action:
    return Action("tint_by", value=change, duration=duration)


def show() -> Action:
    return Action("show")


def hide() -> Action:
    return Action("hide")


def remove_self() -> Action:
    return Action("remove_self")


def emit(name: str, data: object = None) -> Action:
    return Action("emit", name=name, data=optional_json_text(data))
