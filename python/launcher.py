#!python
"""Becomes the `percep` command that the package holds, without the cost of importing it."""

import os
import signal
import sys
from importlib.util import find_spec

module = find_spec("percep")
folders = (module and module.submodule_search_locations) or []
for command in filter(os.path.isfile, (os.path.join(folder, "percep") for folder in folders)):
    # Python ignores these, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(command, ["percep", *sys.argv[1:]])
sys.exit("percep: error: the percep package is incomplete; install it again")
