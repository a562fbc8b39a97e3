import os
import signal
import subprocess
import sys

import pytest

import atmost as am
from atmost._support import documents
from atmost._support.documents import read_document
from atmost._support.files import replacing, write_text
from atmost.errors import InputError


@pytest.fixture
def old_file(tmp_path):
    path = tmp_path / "result.json"
    path.write_text("old")
    return path


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(old_file):
    with pytest.raises(KeyboardInterrupt), replacing(old_file) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in old_file.parent.iterdir()] == ["old"]


def run_writer(path, body):
    code = f"import os, resource, signal\nfrom atmost._support.files import *\npath = {str(path)!r}\n{body}"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_a_kill_leaves_the_old_file(old_file):
    body = "with replacing(path) as file: file.write(b'half'); file.flush(); os.kill(os.getpid(), signal.SIGKILL)"
    assert run_writer(old_file, body).returncode == -signal.SIGKILL
    assert old_file.read_text() == "old"


def test_a_full_disk_leaves_the_old_file(old_file):
    result = run_writer(old_file, "resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)); write_text(path, 'x' * 9999)")
    assert "InputError: cannot write" in result.stderr
    assert [path.read_text() for path in old_file.parent.iterdir()] == ["old"]


def test_replacing_keeps_links_and_permissions(old_file):
    old_file.chmod(0o600)
    link = old_file.with_name("link.json")
    link.symlink_to(old_file)
    write_text(link, "new")
    assert (link.is_symlink(), old_file.read_text(), old_file.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_text(pipe, "through")
    assert os.read(reader, 99) == b"through"
    os.close(reader)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_documents_open_as_shells_and_editors_save_them(old_file, encoding):
    old_file.write_text('{"name": "é"}\r\n', encoding=encoding)
    assert read_document(old_file) == {"name": "é"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a JSON document"),
        (b"[1]", "holds no object"),
        (b"\x80\x04pickle", "not UTF-8"),
        (b'{"a":' * 200 + b"1" + b"}" * 200, "nested more than"),
        (b"[" * 100_000, "not a JSON document"),
        (b'{"a": 1}', 'no "format"'),
        (b'{"format": "atmost.certificate/2"}', "newer than this release"),
        (b'{"format": "atmost.model/9"}', "newer than this release"),
        (b'{"format": "atmost.os.system/1"}', "holds no certificate"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_loaded_is_refused_by_name(old_file, content, message):
    old_file.write_bytes(content)
    with pytest.raises(InputError, match=message) as refusal:
        am.load(old_file)
    assert old_file.name in str(refusal.value)


def test_a_huge_document_is_refused(old_file, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 2)
    with pytest.raises(InputError, match="the limit for a saved result"):
        read_document(old_file)
