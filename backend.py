"""The build backend: Hatchling, with a hook that puts the compiled kernels into a wheel.

An editable install, or a wheel built without a linker, compiles them on first use instead.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from pathlib import Path

from hatchling import build
from hatchling.build import *  # noqa: F403
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def _can_link():
    return sys.platform == "linux" and bool(shutil.which(os.environ.get("CC", "cc").split()[0]))


def get_requires_for_build_wheel(config_settings=None):
    needed = tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]
    compiler = [name for name in needed if name.startswith(("numba", "numpy")) and _can_link()]
    return build.get_requires_for_build_wheel(config_settings) + compiler


class CompileKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable" or not _can_link():
            return
        self._folder = tempfile.TemporaryDirectory()
        library = Path(self._folder.name, "kernels.built.so")
        sources, finds_them = Path(self.root, "src"), os.environ | {"PYTHONSAFEPATH": ""}
        command = [sys.executable, "-B", "-m", "treequery.runtime.build", library]
        subprocess.run(command, cwd=sources, env=finds_them, check=True)
        build_data["force_include"][str(library)] = "treequery/runtime/kernels.built.so"
        build_data["pure_python"] = False
        if sysconfig.get_config_var("Py_GIL_DISABLED"):
            build_data["infer_tag"] = True
        else:  # the library uses only CPython's stable ABI, so one wheel serves every version
            build_data["tag"] = f"cp311-abi3-{sysconfig.get_platform().replace('-', '_')}"
