"""One method for each route of the service."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from whatsit.model.box import Box
from whatsit.service.client.errors import ClientError
from whatsit.service.client.stream import Stream, open_stream
from whatsit.service.client.transport import Progress, Transport, Upload, route
from whatsit.service.client.types import (
    Answer,
    Code,
    Correction,
    FrameAnswer,
    Identity,
    NewToken,
    Object,
    Paired,
    Reading,
    Token,
    UserSummary,
)
from whatsit.service.local import find_server

ExampleFile = Upload | tuple[Upload, Box]
"""A video or photo, or a photo with a box that says which thing is meant."""


class Client:
    """`key` is the operator's key or a user's token. Left out, the address and key are those of this machine's server.

    Reads and uploads are tried `retries` more times when the connection breaks or the service says that it is busy.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout: float = 300, retries: int = 2
    ) -> None:
        self._transport = Transport(*find_server(url, key), timeout, retries)
        self.url = self._transport.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def ready(self) -> bool:
        try:
            self._transport.read("GET", "/readyz")
        except ClientError:
            return False
        return True

    def me(self) -> Identity:
        return Identity.model_validate(self._transport.parse("GET", "/me"))

    def users(self) -> Iterator[UserSummary]:
        """For the operator only."""
        page = self._transport.parse("GET", "/users")
        while True:
            yield from map(UserSummary.model_validate, page["users"])
            if page["next"] is None:
                return
            page = self._transport.parse("GET", "/users", params={"after": page["next"]})

    def qr_code(self, text: str) -> bytes:
        """As SVG."""
        return self._transport.read("POST", "/qr", json={"text": text})

    def pair(self, code: str, *, label: str | None = None) -> Paired:
        """Trades a pairing code for a token. It needs no key."""
        return Paired.model_validate(self._transport.parse("POST", "/pair", json={"code": code, "label": label}))

    def user(self, user_id: str) -> User:
        """Sends nothing: a user comes into being with their first object or token."""
        return User(self._transport, user_id)


class User:
    def __init__(self, transport: Transport, user_id: str) -> None:
        self.id = user_id
        self._transport = transport

    def teach(self, name: str, *files: ExampleFile, progress: Progress | None = None) -> Object:
        """A new object, with one example for each file."""
        return self._send_examples(["objects"], [("name", name)], files, progress)

    def add_examples(self, object_id: str, *files: ExampleFile, progress: Progress | None = None) -> Object:
        return self._send_examples(["objects", object_id, "examples"], [], files, progress)

    def objects(self) -> list[Object]:
        return [Object.model_validate(one) for one in self._json("GET", "objects")["objects"]]

    def get_object(self, object_id: str) -> Object:
        return Object.model_validate(self._json("GET", "objects", object_id))

    def rename(self, object_id: str, name: str) -> Object:
        return Object.model_validate(self._json("PATCH", "objects", object_id, json={"name": name}))

    def delete_object(self, object_id: str) -> None:
        self._read("DELETE", "objects", object_id)

    def clear_last_seen(self, object_id: str | None = None) -> None:
        """Of one object, or of all."""
        self._read("DELETE", *(("objects", object_id) if object_id else ()), "last_seen")

    def thumbnail(self, object_id: str, example_id: str) -> bytes:
        return self._read("GET", "objects", object_id, "examples", example_id, "thumbnail")

    def use_example(self, object_id: str, example_id: str, used: bool = True) -> Object:
        """Overrules the service on whether to learn from an example."""
        return Object.model_validate(
            self._json("PATCH", "objects", object_id, "examples", example_id, json={"used": used})
        )

    def delete_example(self, object_id: str, example_id: str) -> None:
        self._read("DELETE", "objects", object_id, "examples", example_id)

    def recognize(self, photo: Upload, *, top: int = 5, find: str | None = None) -> Answer:
        """`find` is the id of an object that is always among the candidates."""
        with self._recognize(photo, top, find, None) as response:
            if "ndjson" in response.headers["Content-Type"]:
                raise ClientError("not_a_photo", "That is a video. Use `recognize_video` for it.")
            return Answer.model_validate_json(response.read())

    def read(self, photo: Upload) -> Reading:
        """All the print in a photo, whether or not it is on a taught thing."""
        return Reading.model_validate_json(self._read("POST", "read", files=[("file", photo)]))

    def recognize_video(
        self, video: Upload, *, top: int = 5, find: str | None = None, progress: Progress | None = None
    ) -> Iterator[FrameAnswer]:
        """An answer for each frame, as they come. A photo counts as a video of one frame."""
        with self._recognize(video, top, find, progress) as response:
            for line in _lines(response.iter_bytes()):
                message = json.loads(line)
                if message.get("type") == "error":
                    raise ClientError(message["code"], message["detail"])
                yield FrameAnswer.model_validate({"frame": 0, **message})

    @contextmanager
    def stream(self, *, top: int = 5, find: str | None = None, place: str | None = None) -> Iterator[Stream]:
        """With a `place`, what it sees sets each object's `last_seen`."""
        with open_stream(self._transport, self._route("stream")) as stream:
            stream.configure(top=top, find=find, place=place)
            yield stream

    def correct(
        self, photo: Upload, object_id: str | None, *, box: Box | None = None, wrong_id: str | None = None
    ) -> Correction:
        """Says that the photo shows this object or, with None, that what was named `wrong_id` is not theirs."""
        given = {"object_id": object_id, "box": box, "wrong_id": wrong_id}
        fields = [(name, value) for name, value in given.items() if value is not None]
        return Correction.model_validate(self._json("POST", "corrections", files=[("file", photo)], fields=fields))

    def corrections(self) -> list[Correction]:
        return [Correction.model_validate(one) for one in self._json("GET", "corrections")["corrections"]]

    def correction_thumbnail(self, correction_id: str) -> bytes:
        return self._read("GET", "corrections", correction_id, "thumbnail")

    def delete_correction(self, correction_id: str) -> None:
        self._read("DELETE", "corrections", correction_id)

    def create_token(self, *, expires_in: int | None = None, label: str | None = None) -> NewToken:
        """For the operator only. `expires_in` is in seconds."""
        body = {name: value for name, value in (("expires_in", expires_in), ("label", label)) if value is not None}
        return NewToken.model_validate(self._json("POST", "tokens", json=body))

    def create_code(self, *, expires_in: float | None = None, label: str | None = None) -> Code:
        """A pairing code. `expires_in` and `label` describe the token that it gives."""
        return Code.model_validate(self._json("POST", "codes", json={"expires_in": expires_in, "label": label}))

    def tokens(self) -> list[Token]:
        return [Token.model_validate(one) for one in self._json("GET", "tokens")["tokens"]]

    def revoke_token(self, token_id: str) -> None:
        self._read("DELETE", "tokens", token_id)

    def export_to(self, path: str | os.PathLike[str], *object_ids: str) -> None:
        """Writes a zip of these objects, or of everything. A download that breaks leaves an earlier file as it was."""
        target = Path(path)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            partial = Path(folder, target.name)
            download = self._transport.open("GET", self._route("export"), params={"object_id": object_ids})
            with download as response, partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            partial.replace(target)

    def import_from(
        self, export: Upload, *, clash: Literal["refuse", "skip", "rename"] = "refuse", progress: Progress | None = None
    ) -> list[Object]:
        """Adds an export, or nothing. `clash` says what to do with an object whose name is taken."""
        reply = self._json("POST", "import", files=[("file", export)], fields=[("clash", clash)], progress=progress)
        return [Object.model_validate(one) for one in reply["objects"]]

    def delete(self) -> None:
        """Deletes the user with all that they taught, and ends their tokens and streams."""
        self._read("DELETE")

    def _send_examples(
        self,
        parts: list[str],
        fields: list[tuple[str, str]],
        files: Sequence[ExampleFile],
        progress: Progress | None,
    ) -> Object:
        pairs = [file if isinstance(file, tuple) else (file, None) for file in files]
        boxes = [("box", box) for _, box in pairs]
        uploads = [("files", upload) for upload, _ in pairs]
        reply = self._json("POST", *parts, files=uploads, fields=[*fields, *boxes], progress=progress)
        return Object.model_validate(reply)

    def _recognize(self, upload: Upload, top: int, find: str | None, progress: Progress | None) -> Any:
        params = {"top": top, **({"find": find} if find else {})}
        path = self._route("recognize")
        return self._transport.open("POST", path, files=[("file", upload)], params=params, progress=progress)

    def _route(self, *parts: str) -> str:
        return route("users", self.id, *parts)

    def _read(self, method: str, *parts: str, **options: Any) -> bytes:
        return self._transport.read(method, self._route(*parts), **options)

    def _json(self, method: str, *parts: str, **options: Any) -> Any:
        return self._transport.parse(method, self._route(*parts), **options)


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Splits at line feeds alone: `iter_lines` also splits at Unicode's line separators, which a name may hold."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
    if rest:
        yield rest
