"""`whatsit link`"""

import argparse
from contextlib import closing
from typing import Any

from whatsit.service.commands.options import STORE, read_settings


def add_parser(subparsers: Any) -> None:
    subparsers.add_parser(
        "link", help="print the link that signs the operator in", settings=(*STORE, "host", "port", "public_url")
    ).set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from whatsit.service.local import local_url
    from whatsit.service.operator_key import operator_key, sign_in_link
    from whatsit.service.store.opening import open_store

    settings = read_settings(arguments)
    with closing(open_store(settings, create=False)) as store:
        key, _ = operator_key(settings, store)
    print(sign_in_link(settings.public_url or local_url(settings.host, settings.port), key))
