"""Objects and their examples."""

from typing import Annotated

from fastapi import Depends, File, Form, Response, UploadFile

from whatsit.service.api.inputs import (
    JPEG_REPLY,
    TheAccess,
    TheComponents,
    TheFiles,
    TheLanguage,
    body_of,
    described_body,
    guarded_router,
)
from whatsit.service.api.schemas import Object, Objects, Rename, Use, describe

router = guarded_router("/users/{user}/objects", "objects")

Recordings = Annotated[list[UploadFile], File(description="Videos or photos. Each becomes one example.")]
Boxes = Annotated[
    list[str] | None,
    Form(description='For each file in order, `null` or the thing that is meant: `{"x", "y", "width", "height"}`.'),
]


@router.post("", status_code=201)
def teach(
    components: TheComponents,
    access: TheAccess,
    language: TheLanguage,
    given: TheFiles,
    name: Annotated[str, Form(examples=["my keys"])],
    files: Recordings,
    box: Boxes = None,
) -> Object:
    """Teach a new object. A user comes into being with their first object."""
    object_id = components.teaching.teach(access, name, given.uploads(files, box), given.once(files, name, box))
    return describe(components, access, language, [object_id])[0]


@router.get("")
def list_objects(components: TheComponents, access: TheAccess, language: TheLanguage) -> Objects:
    """In the order of teaching."""
    return Objects(objects=describe(components, access, language))


@router.get("/{object_id}")
def get_object(components: TheComponents, access: TheAccess, language: TheLanguage, object_id: str) -> Object:
    return describe(components, access, language, [object_id])[0]


@router.patch("/{object_id}", openapi_extra=described_body(Rename, required=True))
def rename_object(
    components: TheComponents,
    access: TheAccess,
    language: TheLanguage,
    object_id: str,
    body: Annotated[Rename, Depends(body_of(Rename))],
) -> Object:
    components.teaching.rename(access, object_id, body.name)
    return describe(components, access, language, [object_id])[0]


@router.delete("/{object_id}", status_code=204)
def delete_object(components: TheComponents, access: TheAccess, object_id: str) -> None:
    """With its examples, and the corrections that name it."""
    components.teaching.forget(access, object_id)


@router.delete("/{object_id}/last_seen", status_code=204)
def clear_last_seen(components: TheComponents, access: TheAccess, object_id: str) -> None:
    components.last_seen.clear(access, object_id)


@router.post("/{object_id}/examples", status_code=201)
def add_examples(
    components: TheComponents,
    access: TheAccess,
    language: TheLanguage,
    object_id: str,
    given: TheFiles,
    files: Recordings,
    box: Boxes = None,
) -> Object:
    components.teaching.add_examples(access, object_id, given.uploads(files, box), given.once(files, box))
    return describe(components, access, language, [object_id])[0]


@router.get("/{object_id}/examples/{example_id}/thumbnail", response_class=Response, responses=JPEG_REPLY)
def get_thumbnail(components: TheComponents, access: TheAccess, object_id: str, example_id: str) -> Response:
    """One whole, upright, unmarked frame: the one that the example's `box` is on."""
    return Response(components.teaching.thumbnail(access, object_id, example_id), media_type="image/jpeg")


@router.patch("/{object_id}/examples/{example_id}", openapi_extra=described_body(Use, required=True))
def use_example(
    components: TheComponents,
    access: TheAccess,
    language: TheLanguage,
    object_id: str,
    example_id: str,
    body: Annotated[Use, Depends(body_of(Use))],
) -> Object:
    """Use an example that was set aside, or set one aside. The reply is its object."""
    components.teaching.use_example(access, object_id, example_id, body.used)
    return describe(components, access, language, [object_id])[0]


@router.delete("/{object_id}/examples/{example_id}", status_code=204)
def delete_example(components: TheComponents, access: TheAccess, object_id: str, example_id: str) -> None:
    """An object's last example can't be deleted: delete the object."""
    components.teaching.remove_example(access, object_id, example_id)
