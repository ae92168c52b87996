"""Put the compiled kernels into the wheel. Without a linker, it compiles on first use instead."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        linker = shutil.which(os.environ.get("CC", "cc").split()[0])
        if version == "editable" or sys.platform != "linux" or not linker:
            return
        self._folder = tempfile.TemporaryDirectory()
        library = Path(self._folder.name, "kernels.so")
        sources = os.pathsep.join([str(Path(self.root, "src")), *sys.path])
        command = [sys.executable, "-B", "-m", "treequery.runtime.build", library]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": sources}, check=True)
        build_data["force_include"][str(library)] = "treequery/runtime/kernels.so"
        # The library uses only CPython's stable ABI, so one wheel serves every version.
        build_data["tag"] = f"cp311-abi3-{sysconfig.get_platform().replace('-', '_')}"
        build_data["pure_python"] = False
