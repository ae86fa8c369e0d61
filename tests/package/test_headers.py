"""The installed headers."""

import os
import re

import pytest
from installed import LONG, PREFIX, run

HEADERS = {str(header.relative_to(PREFIX / "include")): header for header in PREFIX.glob("include/diorama/**/*.hpp")}


def test_they_include_only_each_other_glm_and_the_standard_library():
    assert {"diorama/client.hpp", "diorama/server.hpp", "diorama/types.hpp"} <= HEADERS.keys()
    for header in HEADERS.values():
        for name in re.findall(r'^#include [<"](.*)[>"]', header.read_text(), re.MULTILINE):
            assert name in HEADERS or re.fullmatch(r"glm/.*|[a-z_]+", name), f"{header} includes {name}"


# Only a long run compiles each alone, since each takes seconds.
@pytest.mark.parametrize("names", [[name] for name in HEADERS] if LONG else [[*HEADERS]])
def test_they_compile_with_no_warning(names):
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{PREFIX}/include"]
    run(os.getenv("CXX", "c++"), *flags, "-xc++", "-", input="".join(f"#include <{name}>\n" for name in names))
