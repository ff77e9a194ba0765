"""`whatsit recognize`: say which of a user's objects are in a picture, a video or a camera's view, and where."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whatsit.model.errors import WhatsitError
from whatsit.service.commands.connecting import add_server_options, connect
from whatsit.service.commands.sightings import in_words, place

if TYPE_CHECKING:
    from whatsit.model.picture import Picture
    from whatsit.service.client import Answer, Candidate, FrameAnswer, Stream, User
    from whatsit.service.commands.footage import Footage

_DRAWN_SIDE = 2048


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("recognize", help="find objects in a picture, video or camera", description=__doc__)
    parser.add_argument("user", metavar="USER", help="whose objects to look for")
    parser.add_argument(
        "source", metavar="PICTURE_OR_VIDEO_OR_CAMERA", help="a file, `camera`, or a camera's number; Ctrl-C stops"
    )
    parser.add_argument("--json", action="store_true", help="print each answer as one line of JSON")
    parser.add_argument("--draw", metavar="OUT", type=Path, help="write the picture or video with boxes and names")
    parser.add_argument("--top", type=int, default=5, help="how many candidates an answer holds (default: 5)")
    add_server_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from whatsit.model.media.reading import is_video
    from whatsit.service.commands.footage import camera_number, from_camera, from_file

    path = Path(args.source)
    number = None if path.is_file() else camera_number(args.source)
    camera = number is not None
    if not camera and not path.is_file():
        raise WhatsitError("no_such_file", f"There is no file {path}. Give a picture, a video, or `camera`.")
    if args.draw and not args.draw.parent.is_dir():
        raise WhatsitError("no_such_folder", f"There is no folder {args.draw.parent} to write {args.draw.name} in.")
    if args.draw and not camera and args.draw.exists() and args.draw.samefile(path):
        raise WhatsitError("same_file", f"--draw would overwrite {path}. Give it another name.")

    with connect(args) as client:
        user = client.user(args.user)
        if not user.objects():
            print(f"{args.user} has taught nothing yet. Start with `whatsit teach`.", file=sys.stderr)
        if camera or is_video(path):
            with suppress(KeyboardInterrupt) if camera else nullcontext():
                _watch(user, from_file(path) if number is None else from_camera(number), args)
        else:
            _look(user, path, args)
    return 0


def describe(answer: Answer) -> str:
    return " ".join([in_words(_sightings(answer)), *(advice.message for advice in answer.advice)])


def _sightings(answer: Answer) -> list[Candidate]:
    return answer.present + answer.possible


def _look(user: User, path: Path, args: argparse.Namespace) -> None:
    answer = user.recognize(path, top=args.top)
    if args.draw:
        from whatsit.model.media.reading import read_photo
        from whatsit.service.commands.drawing import annotate, save_picture

        save_picture(annotate(read_photo(path, _DRAWN_SIDE), _sightings(answer)), args.draw)
    print(answer.model_dump_json() if args.json else describe(answer))


def _watch(user: User, footage: Footage, args: argparse.Namespace) -> None:
    """Frames are decoded here and streamed, so a video of any size works and the drawn frames are the answered ones."""
    from tqdm import tqdm

    from whatsit.service.commands.drawing import annotate
    from whatsit.service.commands.footage import VideoWriter

    with ExitStack() as stack:
        writer = stack.enter_context(closing(VideoWriter(args.draw, footage.rate))) if args.draw else None
        stream = stack.enter_context(user.stream(top=args.top))
        bar = stack.enter_context(tqdm(total=footage.count, unit=" frames", leave=False, disable=None))
        said: dict[str, tuple[bool, str]] | None = None
        in_view: set[str] = set()
        stack.enter_context(closing(footage.frames))
        for seconds, picture, answer in _answered(stream, footage):
            if writer:
                writer.write(annotate(picture, _sightings(answer)), seconds)
            in_view ^= {event.id for event in answer.events}
            # A thing that has appeared is told of again only if it moves, or once it is gone.
            held = {id_: last for id_, last in (said or {}).items() if id_ in in_view}
            state = {one.id: (False, place(one.box)) for one in answer.possible} | held
            state |= {one.id: (True, place(one.box)) for one in answer.present}
            if args.json or state != said:
                bar.write(answer.model_dump_json() if args.json else f"{seconds:5.1f} s  {describe(answer)}")
                sys.stdout.flush()
            said = state
            bar.update()


def _answered(stream: Stream, footage: Footage) -> Iterator[tuple[float, Picture, FrameAnswer]]:
    """A file's next frame is decoded while the service works. A camera's would be stale by then."""
    from whatsit.model.media import jpeg

    sent: tuple[float, Picture] | None = None
    for seconds, picture in footage.frames:
        data = jpeg.encode(picture)
        if footage.count is None:
            yield seconds, picture, stream.recognize(data)
            continue
        answered = [(*sent, stream.receive())] if sent else []
        stream.send(data)
        sent = seconds, picture
        yield from answered
    if sent:
        yield *sent, stream.receive()
