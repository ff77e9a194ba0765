"""`whatsit migrate`"""

import argparse
from contextlib import closing
from typing import Any

from whatsit.model.errors import WhatsitError
from whatsit.service.commands.options import STORE, read_settings


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("migrate", help="copy every user from SQLite to Redis", settings=STORE)
    parser.add_argument("--replace", action="store_true", help="overwrite users that differ in Redis")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from whatsit.service.library.copying import copy_users
    from whatsit.service.operator_key import operator_key
    from whatsit.service.store.opening import open_storage

    settings = read_settings(arguments)
    if not settings.redis_url:
        raise WhatsitError("invalid_setting", "Give the Redis to move to with --redis-url.")
    local = settings.model_copy(update={"redis_url": None})
    with (
        closing(open_storage(local, create=False)) as source,
        closing(open_storage(settings, folder=source.folder)) as target,
    ):
        count = copy_users(source, target, replace=arguments.replace)
        operator_key(settings, target.store)
    print(f"Users copied to Redis: {count}. Serve with --redis-url, then delete the SQLite file in {local.data_dir}.")
