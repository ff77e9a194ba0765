"""The `whatsit` command."""

import sys
from collections.abc import Sequence

from model.errors import WhatsitError
from service.commands import backup, demo, invite, link, migrate, recognize, reencode, restore, serve, teach
from service.commands.options import Parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="whatsit", description="Learn a person's own things, and find them in a camera's view.")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (serve, link, invite, teach, recognize, demo, backup, restore, migrate, reencode):
        command.add_parser(subparsers)
    parsed = parser.parse_args(arguments)
    try:
        return int(parsed.run(parsed) or 0)
    except (WhatsitError, OSError) as error:
        print(f"whatsit: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
