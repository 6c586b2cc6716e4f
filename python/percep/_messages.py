"""The library's messages, which speak of command-line options, as Python users meet them."""

import os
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
    "positive": "pos_label",
    "missing": "missing_values",
}


def in_python_terms(message: bytes, mentions: Iterable[tuple[int, int]]) -> str:
    """Names a parameter in place of the option that lies between each pair of offsets."""
    for start, end in sorted(mentions, reverse=True):
        option = message[start:end].decode().removeprefix("--")
        parameter = _PARAMETERS.get(option, option.replace("-", "_"))
        message = message[:start] + parameter.encode() + message[end:]
    return message.decode(errors="replace")


def _depth_of_caller() -> int:
    """A warning should point at the user's line, not at one of this package."""
    depth, frame = 1, sys._getframe(1)
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        depth, frame = depth + 1, frame.f_back
    return depth


def deliver(notices: Iterable[tuple[bool, str]], verbose: bool) -> None:
    for warning, message in notices:
        if warning:
            warnings.warn(message, UserWarning, stacklevel=_depth_of_caller())
        elif verbose:
            print(f"note: {message}", file=sys.stderr)
