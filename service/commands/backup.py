"""`whatsit backup`"""

import argparse
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from model.errors import WhatsitError
from service.commands.options import STORE, read_settings


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("backup", help="copy every user to one file, while serving", settings=STORE)
    parser.add_argument("file", type=Path, help="the file to write, which must be new")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from service.library.copying import copy_users
    from service.store.opening import open_store
    from service.store.sqlite import SqliteStore

    file: Path = arguments.file
    if file.exists():
        raise WhatsitError("file_exists", f"{file} exists. Name a new file.")
    # A Redis that could lose data is all the more worth backing up.
    settings = read_settings(arguments).model_copy(update={"redis_trusted": True})
    # The file gets its name only once it is whole.
    with (
        closing(open_store(settings, create=False)) as store,
        TemporaryDirectory(dir=file.parent, prefix=".partial-") as folder,
    ):
        partial = Path(folder) / "backup"
        with closing(SqliteStore(partial)) as backup:
            count = copy_users(store, backup)
            backup.seal()
        partial.rename(file)
    print(f"Users backed up to {file}: {count}")
