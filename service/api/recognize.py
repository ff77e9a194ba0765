"""Recognising an uploaded photo or video, and reading a photo."""

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated

from fastapi import File, Query, Request, Response, UploadFile
from fastapi.responses import StreamingResponse

from whatsit.model.errors import MediaError, WhatsitError
from whatsit.service.api.inputs import Files, TheAccess, TheComponents, TheLanguage, file_name, guarded_router
from whatsit.service.api.schemas import MOST_CANDIDATES, Answer, Reading, advised, to_json
from whatsit.service.errors import Invalid, blamed
from whatsit.service.languages import Language
from whatsit.service.library.recognition import Reply
from whatsit.service.settings import MB

router = guarded_router("/users/{user}", "recognising")

LINES = "application/x-ndjson"


@router.post("/recognize", response_model=Answer, responses={200: {"content": {LINES: {}}}})
def recognize(
    request: Request,
    components: TheComponents,
    access: TheAccess,
    language: TheLanguage,
    file: Annotated[UploadFile, File(description="A photo or a video.")],
    top: Annotated[int, Query(ge=1, le=MOST_CANDIDATES, description="How many candidates.")] = 5,
    find: Annotated[str | None, Query(description="An object's id, which is always among them.")] = None,
) -> Response:
    """A photo gives one answer. A video gives one line of JSON a frame: an answer, with `frame`."""
    loaded = components.loader.get(access)
    if find is not None:
        loaded.catalog.object(find)
    with blamed(file_name(file)):
        small = (file.size or 0) <= components.settings.max_frame_mb * MB
        if small and (reply := components.recognition.jpeg(loaded, file.file.read(), top, find)):
            return Response(advised(reply, language), media_type="application/json")
        given = Files(request, None)
        path = given.path(file)
        if not components.recognition.is_video(path):
            return Response(
                advised(components.recognition.photo(loaded, path, top, find), language), media_type="application/json"
            )
        given.held.enter_context(components.videos.hold(access.user))
        replies = given.held.enter_context(closing(components.recognition.video(access, loaded, path, top, find)))
        # The first frame is read now, while a bad file can still get its own status.
        if not (first := next(replies, None)):
            raise MediaError("damaged_media", "It holds no frame that can be read. Save it again.")
    return StreamingResponse(_lines(first, replies, language), media_type=LINES)


@router.post("/read", response_model=Reading)
def read(
    request: Request,
    components: TheComponents,
    access: TheAccess,
    language: TheLanguage,
    file: Annotated[UploadFile, File(description="A photo.")],
) -> Response:
    """All the print in a photo, whether or not it is on a taught thing. Nothing is kept."""
    with blamed(file_name(file)):
        path = Files(request, None).path(file)
        if components.recognition.is_video(path):
            raise Invalid("not_a_photo", "Only a photo can be read. Send one frame of it.")
        return Response(advised(vars(components.recognition.read(path)), language), media_type="application/json")


def _lines(reply: Reply, rest: Iterator[Reply], language: Language) -> Iterator[bytes]:
    yield advised(reply, language) + b"\n"
    try:
        for reply in rest:
            yield advised(reply, language) + b"\n"
    except WhatsitError as error:
        yield (
            to_json({"type": "error", "frame": reply["frame"] + 1, "code": error.code, "detail": error.message}) + b"\n"
        )
