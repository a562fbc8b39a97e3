"""Compiled code in fresh processes: other processors, and caches that are damaged, shared or impossible."""

import os
import subprocess
import sys

import pytest

import atmost as am
from tests.classes.trees.problems import noisy_table
from tests.paths import ROOT

SEARCH = """
import atmost as am
from atmost.classes.trees import state
from tests.classes.trees.problems import check_against_exhaustive_search, noisy_table

print(am.Trees(3).erm(*noisy_table(700, 4, 3)).hypothesis.to_json())
for seed in range(40):
    check_against_exhaustive_search(seed)
    state._MOST_TESTS_PER_CHAIN = 24 * (seed % 2)
"""

KERNELS = """
from atmost.classes.trees.linking import entry_point, link_kernels

@entry_point
def double(number: int) -> int:
    return 2 * number

@entry_point
def power_of_two(exponent: int) -> int:
    return double(power_of_two(exponent - 1)) if exponent else 1

link_kernels()
print(power_of_two(10))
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


def test_a_processor_without_vector_extensions_gives_the_same_trees(tmp_path):
    expected = am.Trees(3).erm(*noisy_table(700, 4, 3)).hypothesis.to_json().strip()
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": tmp_path}
    assert finish(start(SEARCH, ROOT, **settings)) == (expected, True)
    assert finish(start(SEARCH, ROOT, **settings)) == (expected, False)


@pytest.fixture
def installed(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    return tmp_path


def test_two_first_runs_at_once_and_then_a_damaged_cache(installed):
    both = [start("import kernels", installed) for _ in range(2)]
    assert [finish(process)[0] for process in both] == ["1024", "1024"]
    assert finish(start("import kernels", installed)) == ("1024", False)
    cut_off, flipped = sorted((installed / "__pycache__").iterdir())
    cut_off.write_bytes(cut_off.read_bytes()[:100])
    flipped.write_bytes(flipped.read_bytes()[:-50] + bytes(50))
    assert finish(start("import kernels", installed)) == ("1024", True)
    assert finish(start("import kernels", installed)) == ("1024", False)


def test_an_install_and_a_home_that_cannot_be_written_to(installed):
    # A file in a folder's place stops even a user whom permissions do not.
    blocked = installed / "__pycache__"
    blocked.touch()
    home = {"HOME": installed, "XDG_CACHE_HOME": installed / "cache"}
    assert [finish(start("import kernels", installed, **home)) for _ in range(2)] == [("1024", True), ("1024", False)]
    assert finish(start("import kernels", installed, HOME=blocked, XDG_CACHE_HOME=blocked)) == ("1024", True)


SHARED_KERNELS = """
from atmost.classes.trees.linking import background_entry_point, entry_point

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


@pytest.mark.parametrize("python", ["sys.executable", "'/bin/false'", "'/no/such/python'"])
def test_a_second_process_shares_the_compiling_and_may_fail(tmp_path, python):
    (tmp_path / "shared.py").write_text(SHARED_KERNELS)
    script = f"""
import os, sys, shared
from atmost.classes import compiled
from atmost.classes.trees.linking import link_kernels

sys.executable, os.sched_getaffinity = {python}, lambda _: (0, 1)
save, saved_here = compiled._DiskCache.save_overload, []
compiled._DiskCache.save_overload = lambda *arguments: saved_here.append(save(*arguments))
link_kernels()
print(shared.all_four(6), len(saved_here))
"""
    assert finish(start(script, tmp_path))[0] == ("-42 3" if python == "sys.executable" else "-42 5")
