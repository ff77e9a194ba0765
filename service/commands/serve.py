"""`whatsit serve`"""

import argparse
from typing import Any

from whatsit.service.commands.options import read_settings


def add_parser(subparsers: Any) -> None:
    subparsers.add_parser("serve", help="run the service", settings="all").set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    settings = read_settings(arguments)

    from whatsit.service.server import serve

    serve(settings)
