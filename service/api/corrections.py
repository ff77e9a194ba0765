"""Corrections of wrong answers."""

from typing import Annotated

from fastapi import File, Form, Response, UploadFile

from whatsit.service.api.inputs import BOX_EXAMPLE, JPEG_REPLY, TheAccess, TheComponents, TheFiles, guarded_router
from whatsit.service.api.schemas import Correction, Corrections

router = guarded_router("/users/{user}/corrections", "corrections")


@router.post("", status_code=201)
def correct(
    components: TheComponents,
    access: TheAccess,
    given: TheFiles,
    file: Annotated[UploadFile, File(description="The picture that was answered wrongly.")],
    object_id: Annotated[str | None, Form(description='What it shows. Left out for "none of mine".')] = None,
    box: Annotated[str | None, Form(description="Where that is, as JSON.", examples=[BOX_EXAMPLE])] = None,
    wrong_id: Annotated[str | None, Form(description='With "none of mine": the object that was wrongly named.')] = None,
) -> Correction:
    """Without a box, the service finds the place, and refuses an object that it can't place."""
    (upload,) = given.uploads([file], [box or ""])
    return Correction.of(
        components.teaching.correct(access, object_id, upload, wrong_id, given.once([file], object_id, box, wrong_id))
    )


@router.get("")
def list_corrections(components: TheComponents, access: TheAccess) -> Corrections:
    return Corrections(
        corrections=[Correction.of(kept) for kept in components.catalogs.open(access).corrections.values()]
    )


@router.get("/{correction_id}/thumbnail", response_class=Response, responses=JPEG_REPLY)
def get_correction_thumbnail(components: TheComponents, access: TheAccess, correction_id: str) -> Response:
    return Response(components.teaching.thumbnail(access, None, correction_id), media_type="image/jpeg")


@router.delete("/{correction_id}", status_code=204)
def delete_correction(components: TheComponents, access: TheAccess, correction_id: str) -> None:
    components.teaching.remove_correction(access, correction_id)
