"""One file over HTTP. It is resumed where it stopped, and tried again after a pause."""

import shutil
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from time import sleep

import requests

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import Progress, note

PAUSES = (2, 5, 15, 45)  # seconds, between tries that bring nothing new
_PATIENCE = 60
_CHUNK, _MEGABYTE = 2**16, 10**6
_PASSING = (408, 416, 429, 500, 502, 503, 504)
# Ranges and sizes count the bytes as they are sent.
_UNCOMPRESSED = {"Accept-Encoding": "identity"}


def remote_size(url: str, *, redirects: bool) -> int:
    """0 if the server does not say. `download` names any fault."""
    with suppress(requests.RequestException):
        answer = requests.head(url, headers=_UNCOMPRESSED, timeout=_PATIENCE, allow_redirects=redirects)
        return _length(answer) if answer.status_code == HTTPStatus.OK else 0
    return 0


def download(url: str, target: Path, *, redirects: bool) -> None:
    """`target` appears only when it is whole."""
    partial, pauses = target.with_name(f"{target.name}.partial"), iter(PAUSES)
    partial.touch()
    most = partial.stat().st_size
    while not target.exists():
        try:
            _append_rest(url, partial, redirects)
            partial.replace(target)
        except requests.RequestException as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise InputError.at(url, "the server's certificate does not check out, so it is not trusted") from error
            if partial.stat().st_size > most:
                most, pauses = partial.stat().st_size, iter(PAUSES)
            if (pause := next(pauses, None)) is None:
                raise InputError.at(url, f"the download failed ({error}); run the command again to resume") from error
            note(f"{url} broke off at {partial.stat().st_size // _MEGABYTE:,} MB. Trying again in {pause} s.")
            sleep(pause)


def require_space(folder: Path, needed: int) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        sizes = f"{needed / 1e9:,.2f} GB more are needed, and {free / 1e9:,.2f} GB are free"
        raise InputError.at(folder, f"{sizes}; make room, or choose a folder on another disk")


def _append_rest(url: str, partial: Path, redirects: bool) -> None:
    start = partial.stat().st_size
    headers = _UNCOMPRESSED | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=_PATIENCE, allow_redirects=redirects) as answer:
        if answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            partial.write_bytes(b"")
        _check_answer(url, answer)
        require_space(partial.parent, _length(answer))
        # A server may ignore the range, and send the whole file.
        mode = "ab" if answer.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        description, received = f"Megabytes of {url.rpartition('/')[2]}", 0
        with partial.open(mode) as file, Progress(description, _length(answer) // _MEGABYTE + 1) as progress:
            for chunk in answer.iter_content(_CHUNK):
                received += file.write(chunk)
                if received // _MEGABYTE > progress.done:
                    progress.advance()


def _check_answer(url: str, answer: requests.Response) -> None:
    if answer.status_code in _PASSING:
        answer.raise_for_status()
    if answer.is_redirect:
        raise InputError.at(url, f"leads on to {answer.headers['Location']}, but a mirror must serve each file itself")
    if answer.status_code not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
        raise InputError.at(url, f"the server answers {answer.status_code} {answer.reason}")
    if answer.headers.get("Content-Type", "").startswith("text/html"):
        raise InputError.at(url, "the server sends a web page in place of the file")


def _length(answer: requests.Response) -> int:
    length = answer.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() else 0
