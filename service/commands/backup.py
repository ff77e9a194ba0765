"""`whatsit backup`"""

import argparse
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from whatsit.model.errors import WhatsitError
from whatsit.service.commands.options import STORE, read_settings


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("backup", help="copy every user to one file, while serving", settings=STORE)
    parser.add_argument("file", type=Path, help="the file to write, which must be new")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from whatsit.service.library.copying import copy_users
    from whatsit.service.store.opening import open_storage
    from whatsit.service.store.sqlite import SqliteStore
    from whatsit.service.store.storage import Storage

    file: Path = arguments.file
    if file.exists():
        raise WhatsitError("file_exists", f"{file} exists. Name a new file.")
    # A Redis that could lose data is all the more worth backing up.
    settings = read_settings(arguments).model_copy(update={"redis_trusted": True})
    # The file gets its name only once it is whole.
    with (
        closing(open_storage(settings, create=False)) as store,
        _scratch(file.with_name(f".partial-{file.name}")) as folder,
    ):
        partial = folder / "backup"
        with closing(SqliteStore(partial)) as backup:
            count = copy_users(store, Storage(backup, store.sweep_seconds))
            backup.seal()
        partial.rename(file)
    print(f"Users backed up to {file}: {count}")


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """A private folder. A process that outlives this one removes it, so that not even kill -9 leaves users' data."""
    shutil.rmtree(folder, ignore_errors=True)  # After a power cut.
    folder.mkdir(mode=0o700)
    command = ["sh", "-c", 'read -r _; rm -rf -- "$1"', "sh", str(folder.absolute())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield folder
