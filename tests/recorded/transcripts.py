"""Runs the commands of a transcript in this process, and writes down all that they give.

$ atmost ...                  standard output, standard error, the status, and any file saved by -o or --state
$ cat FILE | atmost ...       the same, with FILE in a pipe
$ atmost ... > /dev/null      standard error and the status only
>>> python                    its value, its warnings, or the error that it raises
"""

import ast
import contextlib
import io
import json
import os
import re
import shlex
import warnings
from itertools import pairwise
from pathlib import Path
from unittest import mock

import atmost as am
from atmost.cli import run
from tests.recorded.inputs import read_columns, write_inputs

TRANSCRIPTS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.txt"))}
_BAD_INPUT = 2
_FLOAT_DIGITS = 9
_JSON_WIDTH = 160
# Said only while the cache of kernels is cold.
_COMPILING = re.compile(r"(?m)^(note:|\[warning\]) compiling the search.*\n")


def replay(transcript, folder):
    commands = [line for line in transcript.read_text(encoding="utf-8").split("\n") if line.startswith(("$ ", ">>> "))]
    write_inputs(folder)
    names = {"am": am, "read_columns": read_columns}
    entries = []
    with contextlib.chdir(folder), mock.patch.dict(os.environ, COLUMNS="100"):
        for command in commands:
            prompt, _, text = command.partition(" ")
            output = _run_shell(text) if prompt == "$" else _run_python(text, names)
            entries.append(f"{command}\n{output}")
    return "\n".join(entries).replace(am.__version__, "<version>")


def _run_shell(line):
    words = shlex.split(line)
    piped = b""
    if words[0] == "cat":
        piped, words = Path(words[1]).read_bytes(), words[3:]
    is_quiet = words[-2:] == [">", "/dev/null"]
    arguments = words[1:-2] if is_quiet else words[1:]
    status, stdout, stderr = run_command(arguments, piped)
    output = "" if is_quiet else _readable(stdout)
    if complaints := _COMPILING.sub("", stderr):
        output += f"[stderr]\n{complaints}"
    output += f"[status {status}]\n"
    for flag, name in pairwise(arguments):
        if flag in ("-o", "--state") and status != _BAD_INPUT and not is_quiet and Path(name).exists():
            output += f"[{name}]\n{_readable(Path(name).read_bytes().decode())}"
    return output


def run_command(arguments, piped=b""):
    """The exit status, standard output and standard error."""
    stdout, stderr = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True), io.StringIO()
    with _pipe_to_stdin(piped), contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        status = run(arguments)
    return status, stdout.buffer.getvalue().decode(), stderr.getvalue()


@contextlib.contextmanager
def _pipe_to_stdin(content):
    """The content must fit in a pipe's buffer."""
    reader, writer = os.pipe()
    os.write(writer, content)
    os.close(writer)
    original = os.dup(0)
    os.dup2(reader, 0)
    try:
        with open(0, encoding="utf-8", closefd=False) as stdin, mock.patch("sys.stdin", stdin):
            yield
    finally:
        os.dup2(original, 0)
        os.close(original)
        os.close(reader)


def _run_python(source, names):
    is_expression = isinstance(ast.parse(source).body[0], ast.Expr)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", am.AtmostWarning)
        try:
            value = (eval if is_expression else exec)(source, names)
            output = _readable(str(value)).rstrip("\n") + "\n" if is_expression else ""
        except am.AtmostError as error:
            output = f"[{type(error).__name__}] {error}\n"
    return output + _COMPILING.sub("", "".join(f"[warning] {warning.message}\n" for warning in caught))


def _readable(text):
    if text.startswith('{\n  "'):
        return (
            _format_json(json.loads(text, parse_float=lambda digits: float(f"{float(digits):.{_FLOAT_DIGITS}g}")))
            + "\n"
        )
    return re.sub(r"(?s)<style>.*?</style>", "<style/>", text)


def _format_json(value, indent=""):
    """As saved, but with whatever is short on one line."""
    line = json.dumps(value, ensure_ascii=False)
    if len(line) <= _JSON_WIDTH or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, dict):
        members = [f"{inner}{json.dumps(key)}: {_format_json(member, inner)}" for key, member in value.items()]
        return "{\n" + ",\n".join(members) + "}"
    if not any(isinstance(member, dict | list | str) for member in value):
        return line
    return "[\n" + ",\n".join(inner + _format_json(member, inner) for member in value) + "]"
