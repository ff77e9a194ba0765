"""`whatsit teach`: teach an object from videos and photos."""

import argparse
import mimetypes
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whatsit.model.box import Box
from whatsit.model.errors import WhatsitError
from whatsit.service.commands.connecting import add_server_options, connect

if TYPE_CHECKING:
    from whatsit.service.client import Object, User

_MORE_MEDIA = {"", ".heic", ".heif", ".avif", ".webp", ".jfif", ".mpo", ".3gp", ".m4v", ".mkv", ".mts", ".m2ts", ".ts"}
"""Endings that Python's table of types lacks or gets wrong. A file with no ending is left for the service to judge."""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("teach", help="teach an object from videos or photos", description=__doc__)
    parser.add_argument("user", metavar="USER", help="whose object it is; a new name starts a new user")
    parser.add_argument("name", metavar="NAME", help="what the object is called")
    parser.add_argument("paths", metavar="FILE_OR_FOLDER", nargs="+", type=Path, help="each file is one example")
    parser.add_argument("--add", action="store_true", help="add the examples to the object if it already exists")
    parser.add_argument(
        "--box", type=_box, metavar="X,Y,W,H", help="which thing in one photo is meant, in fractions from its top left"
    )
    parser.add_argument("--json", action="store_true", help="print the object as JSON")
    add_server_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from whatsit.service.client import ClientError

    files = gather(args.paths)
    if args.box and len(files) > 1:
        raise WhatsitError("one_photo", "--box is for one photo. Teach the others afterwards with --add.")
    examples = [(file, args.box) if args.box else file for file in files]
    with connect(args) as client, tqdm(desc="Uploading", unit="B", unit_scale=True, leave=False, disable=None) as bar:

        def progress(sent: int, total: int) -> None:
            bar.total = total
            bar.update(sent - bar.n)
            if sent == total:
                bar.set_description("Learning")

        user = client.user(args.user)
        known = named(user, args.name) if args.add else None
        try:
            if known:
                taught = user.add_examples(known.id, *examples, progress=progress)
            else:
                taught = user.teach(args.name, *examples, progress=progress)
        except ClientError as error:
            if error.code != "name_taken":
                raise
            message = f'{args.user} has already taught "{args.name}". Use --add to add to it, or choose another name.'
            raise WhatsitError(error.code, message) from error
    print(taught.model_dump_json() if args.json else report(taught, files))
    return 0


def gather(paths: list[Path]) -> list[Path]:
    """Named files as they are, and the videos and photos in folders at any depth, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise WhatsitError("no_such_file", f"There is no file or folder {path}.")
        files = _media_in(path) if path.is_dir() else [path]
        if not files:
            raise WhatsitError("empty_folder", f"There are no videos or photos in {path}.")
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def named(user: User, name: str) -> Object | None:
    from whatsit.service.library.names import name_key

    return next((one for one in user.objects() if name_key(one.name) == name_key(name)), None)


def report(taught: Object, files: list[Path]) -> str:
    count = sum(example.used for example in taught.examples)
    verdict = "It has been taught enough." if taught.enough else "It needs more examples: add them with --add."
    lines = [f'Learnt "{taught.name}" from {count} example{"s" * (count != 1)}. {verdict}']
    if taught.text:
        lines.append(f"  I can read: {', '.join(taught.text)}.")
    for file, example in zip(files, taught.examples[-len(files) :], strict=True):
        lines += [f"  {file.name}{' (not used)' * (not example.used)}: {advice.message}" for advice in example.advice]
    return "\n".join(lines + [f"  {advice.message}" for advice in taught.advice])


def _media_in(folder: Path) -> list[Path]:
    files = []
    for path in sorted(folder.rglob("*")):
        if not path.is_file() or any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue
        kind = mimetypes.guess_type(f"file{path.suffix}")[0] or ""
        if kind.startswith(("image/", "video/")) or path.suffix.lower() in _MORE_MEDIA:
            files.append(path)
        else:
            print(f"Skipping {path}, which is not named like a video or photo.", file=sys.stderr)
    return files


def _box(text: str) -> Box:
    try:
        return Box(*map(float, text.split(",")))
    except TypeError, ValueError:
        raise argparse.ArgumentTypeError("give four fractions, such as 0.2,0.3,0.5,0.4") from None
