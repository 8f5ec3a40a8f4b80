"""A mirror on this machine, and tiny archives in the layouts of the real ones."""

import hashlib
import io
import socket
import struct
import tarfile
import threading
import zipfile
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.palette import COLOURS, write_colour

GROUPS = (1, 2, 3)


def as_zip(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def as_tar(files, mode="w:gz"):
    """A value that is a path makes a link to it."""
    with tarfile.open(fileobj=(content := io.BytesIO()), mode=mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, Path):
                member.type, member.linkname, data = tarfile.SYMTYPE, str(data), b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def as_rar(files):
    """RAR 4 without compression, since no free library writes RAR."""

    def block(kind, flags, fields):
        head = struct.pack("<BHH", kind, flags, 7 + len(fields)) + fields
        return struct.pack("<H", zlib.crc32(head) & 0xFFFF) + head

    blocks = [b"Rar!\x1a\x07\0", block(0x73, 0, bytes(6))]
    for name, data in files.items():
        fields = struct.pack("<IIBIIBBHI", len(data), len(data), 3, zlib.crc32(data), 0, 20, 0x30, len(name), 0o100644)
        blocks += [block(0x74, 0x8000, fields + name.encode()), data]
    return b"".join([*blocks, block(0x7B, 0, b"")])


def tiny_ucf101():
    """Split N tests group N. The third group's red clip is green, and the class blue is listed but absent."""
    lists = {"classInd.txt": "1 red\n2 green\n3 blue\n"}
    for split in GROUPS:
        for side, groups in {"test": [split], "train": set(GROUPS) - {split}}.items():
            names = (f"{colour}/v_{colour}_g0{group}_c01.avi\n" for colour in COLOURS for group in groups)
            lists[f"{side}list0{split}.txt"] = "".join(names)
    videos = {}
    for number, (colour, group) in enumerate((colour, group) for colour in ("red", "green") for group in GROUPS):
        clip = write_colour(Path("clip.mp4"), "green" if group == 3 else colour, shade=3 * number)
        videos[f"UCF101/v_{colour}_g0{group}_c01.avi"] = clip.read_bytes()
    lists = {f"ucfTrainTestlist/{name}": text for name, text in lists.items()}
    return {"UCF101TrainTestSplits-RecognitionTask.zip": as_zip(lists), "UCF101_videos.zip": as_zip(videos)}


class Mirror(ThreadingHTTPServer):
    """Serves `files`. `faults` has, for a name, what its next requests meet: a status, or the bytes before a cut."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.faults, self.asked, self.ranges = {}, {}, [], True

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"

    def options(self, sums="sums.txt"):
        """For a command that is to take these files, though they are not the official ones."""
        Path(sums).write_text("".join(f"{hashlib.sha256(data).hexdigest()}  {n}\n" for n, data in self.files.items()))
        return "--mirror", self.url, "--checksums", sums


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.begin(200, len(self.server.files.get(self.path[1:], b"")))

    def do_GET(self):
        name, start = self.path[1:], int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append((name, start))
        fault = self.server.faults[name].pop(0) if self.server.faults.get(name) else {}
        if "status" in fault or name not in self.server.files:
            return self.begin(fault.get("status", 404), 0, fault.get("headers"))
        start *= self.server.ranges
        rest = self.server.files[name][start:]
        self.begin(206 if start else 200, len(rest))
        self.wfile.write(rest[: fault.get("cut")])

    def begin(self, status, length, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": length, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Any look-up of another host or port fails the test before a connection is made."""
    look_up = socket.getaddrinfo

    def only_the_mirror(host, port, *arguments, **options):
        if (host, port) != mirror.server_address:
            pytest.fail(f"a request for {host}:{port}")
        return look_up(host, port, *arguments, **options)

    with Mirror() as mirror, pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", only_the_mirror)
        patch.setenv("no_proxy", "*")
        threading.Thread(target=mirror.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield mirror
        finally:
            mirror.shutdown()
