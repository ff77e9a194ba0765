"""The `whatsit` command."""

import sys
from collections.abc import Sequence

from whatsit import __version__
from whatsit.model.errors import WhatsitError
from whatsit.service.commands import (
    backup,
    demo,
    invite,
    link,
    migrate,
    recognize,
    reencode,
    restore,
    serve,
    teach,
    watch,
)
from whatsit.service.commands.options import Parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="whatsit", description="Learn a person's own things, and find them in a camera's view.")
    parser.add_argument("--version", action="version", version=f"whatsit {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (serve, link, invite, teach, recognize, watch, demo, backup, restore, migrate, reencode):
        command.add_parser(subparsers)
    parsed = parser.parse_args(arguments)
    try:
        return int(parsed.run(parsed) or 0)
    except (WhatsitError, OSError) as error:
        print(f"whatsit: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
