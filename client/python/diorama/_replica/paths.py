"""Paths: inside one, a backslash escapes a slash or another backslash."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..errors import InvalidArgument

_STEP = re.compile(r"/((?:\\[\\/]|[^/])*)")


def split_path(path: str) -> tuple[str, ...]:
    names = [re.sub(r"\\([\\/])", r"\1", name) for name in _STEP.findall(path)]
    if names and not names[-1]:
        names.pop()
    if "" in names:
        raise InvalidArgument(f"the path {path!r} has an empty name")
    return tuple(names)


def join_path(names: Iterable[str]) -> str:
    return "/" + "/".join(name.replace("\\", "\\\\").replace("/", "\\/") for name in names)
