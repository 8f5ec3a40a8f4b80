"""On PYTHONPATH, this makes every process list folders backwards, as another file system might."""

import os

_listdir, _scandir = os.listdir, os.scandir


class _Backwards:
    def __init__(self, *arguments):
        with _scandir(*arguments) as entries:
            self.entries = reversed(list(entries))

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.entries)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def close(self):
        pass


os.listdir = lambda *arguments: _listdir(*arguments)[::-1]
os.scandir = _Backwards
