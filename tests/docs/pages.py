"""Reads the installed manual."""

import itertools
import re

from installed import MANUAL
from markdown_it import MarkdownIt

PAGES = [MANUAL / "README.md", *sorted(MANUAL.glob("docs/*.md"))]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def links(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    return [token.attrs.get("href") or token.attrs["src"] for token in inline if token.type in ("link_open", "image")]


def anchors(page):
    """As GitHub makes them."""
    headings = [text.content for tag, text in itertools.pairwise(tokens(page)) if tag.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
