"""`whatsit recognize`: say which of a user's objects are in a picture, a video or a camera's view, and where."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from model.errors import WhatsitError
from service.commands.connecting import add_server_options, connect
from service.commands.sightings import in_words, place

if TYPE_CHECKING:
    from model.picture import Picture
    from service.client import Answer, Candidate, Stream, User
    from service.commands.footage import Footage

_CAMERA = re.compile(r"camera|(?:/dev/video)?([0-9]{1,3})")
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
    path = Path(args.source)
    camera = None if path.is_file() else _CAMERA.fullmatch(args.source)
    if not camera and not path.is_file():
        raise WhatsitError("no_such_file", f"There is no file {path}. Give a picture, a video, or `camera`.")
    if args.draw and not args.draw.parent.is_dir():
        raise WhatsitError("no_such_folder", f"There is no folder {args.draw.parent} to write {args.draw.name} in.")
    if args.draw and not camera and args.draw.exists() and args.draw.samefile(path):
        raise WhatsitError("same_file", f"--draw would overwrite {path}. Give it another name.")

    from model.media.reading import is_video

    with connect(args) as client:
        user = client.user(args.user)
        if not user.objects():
            print(f"{args.user} has taught nothing yet. Start with `whatsit teach`.", file=sys.stderr)
        if camera or is_video(path):
            from service.commands.footage import from_camera, from_file

            with suppress(KeyboardInterrupt) if camera else nullcontext():
                _watch(user, from_camera(int(camera[1] or 0)) if camera else from_file(path), args)
        else:
            _look(user, path, args)
    return 0


def describe(answer: "Answer") -> str:
    return " ".join([in_words(_sightings(answer)), *(advice.message for advice in answer.advice)])


def _sightings(answer: "Answer") -> "list[Candidate]":
    return answer.present + answer.possible


def _look(user: "User", path: Path, args: argparse.Namespace) -> None:
    answer = user.recognize(path, top=args.top)
    if args.draw:
        from model.media.reading import read_photo
        from service.commands.drawing import annotate, save_picture

        save_picture(annotate(read_photo(path, _DRAWN_SIDE), _sightings(answer)), args.draw)
    print(answer.model_dump_json() if args.json else describe(answer))


def _watch(user: "User", footage: "Footage", args: argparse.Namespace) -> None:
    """Frames are decoded here and streamed, so a video of any size works and the drawn frames are the answered ones."""
    from tqdm import tqdm

    from service.commands.drawing import annotate
    from service.commands.footage import VideoWriter

    with ExitStack() as stack:
        writer = stack.enter_context(closing(VideoWriter(args.draw, footage.rate))) if args.draw else None
        stream = stack.enter_context(user.stream(top=args.top))
        bar = stack.enter_context(tqdm(total=footage.count, unit=" frames", leave=False, disable=None))
        said = None
        stack.enter_context(closing(footage.frames))
        for seconds, picture, answer in _answered(stream, footage):
            if writer:
                writer.write(annotate(picture, _sightings(answer)), seconds)
            state = {one.id: (one.present, place(one.box)) for one in _sightings(answer)}
            if args.json or state != said:
                bar.write(answer.model_dump_json() if args.json else f"{seconds:5.1f} s  {describe(answer)}")
                sys.stdout.flush()
            said = state
            bar.update()


def _answered(stream: "Stream", footage: "Footage") -> "Iterator[tuple[float, Picture, Answer]]":
    """A file's next frame is decoded while the service works. A camera's would be stale by then."""
    from model.media import jpeg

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
