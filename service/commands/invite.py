"""`whatsit invite`"""

import argparse
import os
from typing import Any
from urllib.parse import urlencode, urlsplit

from whatsit.model.errors import WhatsitError
from whatsit.service.commands.connecting import add_server_options, connect


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("invite", help="print a code, link and QR code that sign one device in as a user")
    parser.add_argument("user", help="whose things it opens. A new id starts a new user")
    parser.add_argument(
        "--public-url",
        default=os.environ.get("WHATSIT_PUBLIC_URL"),
        help="the address that the device reaches (default: WHATSIT_PUBLIC_URL, or the service's own)",
    )
    parser.add_argument("--label", help="the device's name, to tell it from the user's others")
    parser.add_argument("--days", type=float, help="make it a guest, who is signed out after this many days")
    add_server_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    import segno

    from whatsit.service.client.transport import is_loopback

    with connect(arguments) as client:
        address = (arguments.public_url or client.url).rstrip("/")
        if not address.startswith(("http://", "https://")):
            raise WhatsitError("invalid_setting", "--public-url must start with https:// or http://.")
        seconds = None if arguments.days is None else arguments.days * 86400
        code = client.user(arguments.user).create_code(expires_in=seconds, label=arguments.label)
    link = f"{address}/#{urlencode({'code': code.code, 'user': arguments.user})}"
    print(f"Code for {arguments.user}: {code.code}")
    print(f"It signs one device in, until {code.expires_at.astimezone():%H:%M %Z}. Type it at {address}, or open:")
    print(link)
    if is_loopback(address):
        print("This address works only on this computer. Give a phone's address with --public-url.")
    elif urlsplit(address).scheme != "https":
        print("A phone gives its camera only to an https address.")
    segno.make(link, micro=False).terminal(compact=True)
