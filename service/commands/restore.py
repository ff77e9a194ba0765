"""`whatsit restore`"""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

from whatsit.service.commands.options import STORE, read_settings


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("restore", help="copy every user from a backup to the store", settings=STORE)
    parser.add_argument("file", type=Path, help="a file that `whatsit backup` wrote")
    parser.add_argument("--replace", action="store_true", help="overwrite users that differ from the backup")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from whatsit.service.library.copying import copy_users
    from whatsit.service.store.opening import open_storage
    from whatsit.service.store.sqlite import SqliteStore
    from whatsit.service.store.storage import Storage

    with (
        closing(SqliteStore(arguments.file, create=False)) as backup,
        closing(open_storage(read_settings(arguments))) as store,
    ):
        count = copy_users(Storage(backup, store.sweep_seconds), store, replace=arguments.replace)
    print(f"Users restored: {count}")
