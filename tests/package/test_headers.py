"""The installed headers."""

import os
import re

import pytest
from installed import PREFIX, run

HEADERS = {str(header.relative_to(PREFIX / "include")): header for header in PREFIX.glob("include/diorama/**/*.hpp")}


def test_they_include_only_each_other_glm_and_the_standard_library():
    assert {"diorama/client.hpp", "diorama/server.hpp", "diorama/types.hpp"} <= HEADERS.keys()
    for header in HEADERS.values():
        for name in re.findall(r'^#include [<"](.*)[>"]', header.read_text(), re.MULTILINE):
            assert name in HEADERS or re.fullmatch(r"glm/.*|[a-z_]+", name), f"{header} includes {name}"


@pytest.mark.parametrize("name", HEADERS)
def test_each_compiles_alone_with_no_warning(name):
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{PREFIX}/include"]
    run(os.getenv("CXX", "c++"), *flags, "-xc++", "-", input=f"#include <{name}>\n")
