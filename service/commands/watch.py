"""`whatsit watch`: follow a camera, and say when each of a user's objects appears and when it is gone."""

import argparse
import json
import sys
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whatsit.model.errors import WhatsitError
from whatsit.service.commands.connecting import add_server_options, connect

if TYPE_CHECKING:
    from whatsit.service.client import User

FINAL = ("unauthorized", "forbidden", "user_deleted", "invalid_message", "invalid_place")
RETRY_SECONDS = 2


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "watch", help="follow a camera, and note where things were last seen", description=__doc__
    )
    parser.add_argument("user", metavar="USER", help="whose objects to look for")
    parser.add_argument(
        "source", metavar="SOURCE", help="`camera`, its number, an rtsp:// or http:// address, or a file"
    )
    parser.add_argument("--place", metavar="NAME", help="the room. Without it, nothing is recorded")
    parser.add_argument("--fps", metavar="N", type=float, default=4, help="pictures a second, at most (default: 4)")
    parser.add_argument("--json", action="store_true", help="print each event as one line of JSON")
    add_server_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from whatsit.service.client import ClientError
    from whatsit.service.commands.feeds import open_feed

    if not 0 < args.fps <= 60:
        raise WhatsitError("invalid_setting", "--fps must be over 0, and at most 60.")
    in_view: dict[str, str] = {}
    with connect(args) as client, suppress(KeyboardInterrupt):
        user = client.user(args.user)
        if not user.objects():
            _warn(f"{args.user} has taught nothing yet. Start with `whatsit teach`.")
        with closing(open_feed(args.source, args.fps, _warn)) as feed:
            said = ""
            while True:
                try:
                    return _follow(user, feed, in_view, args)
                except ClientError as error:
                    if error.code in FINAL or Path(args.source).is_file():
                        raise
                    if error.message != said:
                        _warn(f"{(said := error.message)} Trying again.")
                    time.sleep(RETRY_SECONDS)


def _follow(user: User, feed: Iterable[bytes | None], in_view: dict[str, str], args: argparse.Namespace) -> None:
    """`in_view` outlasts the stream, so that what is printed stays true across a new connection."""
    from whatsit.model.events import LEAVING

    unconfirmed, frames = set(in_view), 0
    with user.stream(top=1, place=args.place) as stream:
        for picture in feed:
            if picture is None:  # The camera is away. This keeps the stream from being closed as idle.
                stream.configure(top=1, place=args.place)
                continue
            events = [(event.type, event.id, event.name) for event in stream.recognize(picture).events]
            unconfirmed -= {id_ for _, id_, _ in events}
            if (frames := frames + 1) == 4 * LEAVING:
                events += [("gone", id_, in_view[id_]) for id_ in unconfirmed]
            for kind, id_, name in events:
                if (kind == "gone") == (in_view.pop(id_, None) is not None):
                    _print(kind, id_, name, args)
                in_view |= {id_: name} if kind == "appeared" else {}


def _print(kind: str, id_: str, name: str, args: argparse.Namespace) -> None:
    now = datetime.now(UTC)
    event = {"type": kind, "id": id_, "name": name, "place": args.place, "at": f"{now:%Y-%m-%dT%H:%M:%SZ}"}
    words = f"{now.astimezone():%H:%M:%S}  {name} {'appeared' if kind == 'appeared' else 'is gone'}"
    print(json.dumps(event) if args.json else words, flush=True)


def _warn(words: str) -> None:
    print(f"whatsit: {words}", file=sys.stderr, flush=True)
