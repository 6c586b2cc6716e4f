"""The library's messages, which speak of command-line options, as Python users meet them."""

import os
import re
import sys
import warnings
from collections.abc import Iterable

# Options that Python knows by another name.
_PARAMETERS = {
    "rate": "eta0 (learning_rate_init with hidden layers)",
    "batch": "batch_size",
    "no-bias": "fit_intercept=False",
    "l1": "alpha",
    "l2": "alpha",
    "hidden": "hidden_layer_sizes",
    "epochs": "max_iter",
    "more-epochs": "max_iter",
    "seed": "random_state",
    "validate": "validation_fraction",
    "tolerance": "tol",
    "patience": "n_iter_no_change",
    "threads": "n_jobs",
}


def in_python_terms(message: str) -> str:
    """Names parameters in place of options. Quoted text is the user's own, and stays."""
    return re.sub(
        r"(?<!\w)'[^']*'|--([a-z][a-z0-9-]*)",
        lambda found: (
            _PARAMETERS.get(found[1], found[1].replace("-", "_")) if found[1] else found[0]
        ),
        message,
    )


def _depth_of_caller() -> int:
    """A warning should point at the user's line, not at one of this package."""
    depth, frame = 1, sys._getframe(1)
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        depth, frame = depth + 1, frame.f_back
    return depth


def deliver(notices: Iterable[tuple[bool, str]], verbose: bool) -> None:
    for warning, message in notices:
        if warning:
            warnings.warn(in_python_terms(message), UserWarning, stacklevel=_depth_of_caller())
        elif verbose:
            print(f"note: {in_python_terms(message)}", file=sys.stderr)
