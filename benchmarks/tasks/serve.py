"""Serves the functions of one file, with a line of JSON for each call and each answer.

The packages come from the working directory, which is the root of this release or of an earlier one.
"""

import json
import os
import runpy
import sys
from contextlib import redirect_stdout
from importlib import import_module

if __name__ == "__main__":
    sys.path[0] = "."
    if "DJANGO_SETTINGS_MODULE" in os.environ:
        import_module("django").setup()
    functions = runpy.run_path(sys.argv[1]) | {"wait_until_started": lambda: None}
    for name, *arguments in map(json.loads, sys.stdin):
        with redirect_stdout(sys.stderr):
            answer = functions[name](*arguments)
        print(json.dumps(answer, default=str), flush=True)
