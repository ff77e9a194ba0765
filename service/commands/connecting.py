"""How the client's commands reach a server."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from whatsit.service.client import Client


def add_server_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--url",
        help="the service's address (default: WHATSIT_URL, or the server on this machine). "
        "For another machine, put the key or a token in WHATSIT_API_KEY",
    )


def connect(args: argparse.Namespace) -> Client:
    from whatsit.service.client import Client

    return Client(args.url)
