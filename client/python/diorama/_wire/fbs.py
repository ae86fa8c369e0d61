"""Turns the .fbs files into plain data. setup.py runs this file on its own, so it imports nothing of the package."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

_DECLARATION = re.compile(r"\b(enum|struct|table|union)\s+(\w+)\s*(?::\s*(\w+)\s*)?\{([^}]*)\}")
_FIELD = re.compile(r"(\w+)\s*:\s*(\w+|\[\w+\])(?:\s*=\s*([\w.+-]+))?")
_NAME = re.compile(r"(\w+)")


def describe(folder: Path) -> dict[str, Any]:
    """Describes each type that wire.fbs and assets.fbs declare or include. Syntax that it does not know is an error."""
    types: dict[str, Any] = {}
    files = ["wire.fbs", "assets.fbs"]
    while files:
        text = re.sub(r"//.*", "", (folder / files.pop()).read_text(encoding="utf-8"))
        for kind, name, base, body in _DECLARATION.findall(text):
            pattern, separator = (_FIELD, ";") if kind in ("struct", "table") else (_NAME, ",")
            parts = [part.strip() for part in body.split(separator) if part.strip()]
            types[name] = {"kind": kind, "base": base, "members": [_member(pattern, part, name) for part in parts]}
        files += re.findall(r'include "(.+?)"', text)
    return types


def _member(pattern: re.Pattern[str], text: str, owner: str) -> list[str | None]:
    match = pattern.fullmatch(text)
    if match is None:
        raise ValueError(f"the Python client cannot read {text!r} in the schema of {owner}")
    return list(match.groups())
