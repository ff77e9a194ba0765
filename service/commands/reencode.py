"""`whatsit reencode`"""

import argparse
from contextlib import closing
from typing import Any

from whatsit.service.commands.options import STORE, read_settings

KEPT_SECONDS = 7 * 86400
"""How long the new features wait for their checkpoint to be served."""


def add_parser(subparsers: Any) -> None:
    subparsers.add_parser(
        "reencode",
        help="build every user's features for a checkpoint, ahead of serving it",
        settings=(*STORE, "checkpoint", "device", "cache_dir"),
    ).set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from whatsit.model.recognizer import Recognizer
    from whatsit.service.library.catalog_store import CatalogStore
    from whatsit.service.library.features import Features
    from whatsit.service.library.sweeper import keep_features, plan_retiring
    from whatsit.service.store.opening import open_storage

    settings = read_settings(arguments)
    with closing(open_storage(settings, create=False)) as store:
        recognizer = Recognizer(settings.checkpoint, cache_dir=settings.cache_dir, device=settings.device)
        features, users = Features(CatalogStore(store, settings), recognizer), list(store.store.users())
        keep_features(store, recognizer.fingerprint, KEPT_SECONDS)
        plan_retiring(store)
        count = sum(features.complete(user) for user in tqdm(users, unit=" users", disable=None))
    print(f"Objects and corrections encoded for {settings.checkpoint}: {count}")
