"""Where the standalone program starts."""

import runpy
import sys

from fsgui.__main__ import main

# The engine starts subprocesses as `python -m fsosr…`, and here this program is its only Python.
if len(sys.argv) > 2 and sys.argv[1] == "-m" and sys.argv[2].startswith("fsosr."):
    del sys.argv[:2]
    runpy.run_module(sys.argv[0], run_name="__main__")
else:
    main()
