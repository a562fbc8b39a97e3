"""Fresh processes that compile, and small kernels for them."""

import os
import subprocess
import sys

KERNELS = """
from atmost._kernels.linking import entry_point, link_kernels

@entry_point
def double(number: int) -> int:
    return 2 * number

@entry_point
def power_of_two(exponent: int) -> int:
    return double(power_of_two(exponent - 1)) if exponent else 1

link_kernels()
print(power_of_two(10))
"""

SHARED_KERNELS = """
from atmost._kernels.linking import background_entry_point, entry_point

@background_entry_point
def double(number: int) -> int:
    return 2 * number

@entry_point
def negate(number: int) -> int:
    return -number

@entry_point
def increment(number: int) -> int:
    return number + 1

@background_entry_point
def triple(number: int) -> int:
    return 3 * number

@entry_point
def all_four(number: int) -> int:
    return negate(double(triple(increment(number))))
"""


def start(script, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    variables = {name: str(value) for name, value in variables.items()}
    return subprocess.Popen([sys.executable, "-B", "-c", script], cwd=folder, env=environment | variables, **pipes)


def finish(process):
    """What it printed, and whether it said that it was compiling."""
    output, notices = process.communicate(timeout=300)
    assert process.returncode == 0, notices
    return output.strip(), "compiling" in notices
