"""Prints the folders that a PyTorch extension is compiled with, without importing PyTorch."""

import glob
import importlib.util
import json
import os
import sysconfig


def main() -> None:
    spec = importlib.util.find_spec("torch")
    if not spec or not spec.origin:
        print("null")
        return
    home = os.path.dirname(spec.origin)
    own = [os.path.join(home, "include", part) for part in ("", "torch/csrc/api/include")]
    libraries = glob.glob(os.path.join(glob.escape(os.path.dirname(home)), "nvidia/*/include"))
    print(
        json.dumps({"own": [*own, sysconfig.get_path("include")], "libraries": sorted(libraries)})
    )


if __name__ == "__main__":
    main()
