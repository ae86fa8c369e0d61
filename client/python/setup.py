"""Adds the description of the schemas, which is made at build time, to the wheel and to the source archive."""

import json
import runpy
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
DESCRIPTION = "diorama/_wire/schema.json"


def write_description(folder):
    if (HERE / DESCRIPTION).exists():
        return  # This is a source archive, which has it already.
    describe = runpy.run_path(str(HERE / "diorama/_wire/fbs.py"))["describe"]
    target = Path(folder, DESCRIPTION)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(describe(HERE.parents[1] / "schemas"), sort_keys=True), encoding="utf-8")


class BuildWithSchemas(build_py):
    def run(self):
        super().run()
        write_description(self.build_lib)


class ArchiveWithSchemas(sdist):
    def make_release_tree(self, base_dir, files):
        super().make_release_tree(base_dir, files)
        write_description(base_dir)


setup(cmdclass={"build_py": BuildWithSchemas, "sdist": ArchiveWithSchemas})
