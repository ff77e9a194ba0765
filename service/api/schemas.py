"""The JSON that goes in and out, with the examples that /docs shows."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field

from whatsit.model.advice import Advice
from whatsit.model.answer import Hint
from whatsit.model.box import Box
from whatsit.service.components import Components
from whatsit.service.languages import Language
from whatsit.service.library.access import Access
from whatsit.service.library.catalog import KeptCorrection
from whatsit.service.library.last_seen import Sighting
from whatsit.service.library.user_loader import LoadedUser

MOST_CANDIDATES = 1000
AN_ID = "5f0c2a9e41d87b36c0e1f4a2"


def to_json(value: Any) -> bytes:
    """For answers, which are too many to pass through a model."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def advised(reply: dict[str, Any], language: Language) -> bytes:
    """An answer as JSON, with its advice in a language."""
    return to_json(reply | {"advice": language.advice(reply["advice"])} if "advice" in reply else reply)


class Problem(BaseModel):
    type: str = Field(examples=["about:blank"])
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    code: str = Field(description="Stable, for programs.", examples=["object_not_found"])
    detail: str = Field(description="The cause and what to do.", examples=["This user has no such object."])
    file: str | None = Field(None, description="The name of the file that was refused.")
    names: list[str] | None = Field(None, description="The names that are taken.")


class Example(BaseModel):
    id: str = Field(examples=[AN_ID])
    width: int = Field(description="As a player would show it.", examples=[1080])
    height: int = Field(examples=[1920])
    box: Box | None = Field(
        description="What was learnt, on the thumbnail.", examples=[{"x": 0.3, "y": 0.4, "width": 0.35, "height": 0.2}]
    )
    advice: list[Advice] = Field(examples=[[]])
    used: bool = Field(description="If not, it has no effect on any answer, and `advice` says why.")
    kind: Literal["photo", "video"]
    created_at: datetime


class Use(BaseModel):
    used: bool = Field(strict=True, description="Overrules the service's own judgement of an example.")


class Object(BaseModel):
    id: str = Field(examples=[AN_ID])
    name: str = Field(examples=["my keys"])
    created_at: datetime
    enough: bool = Field(description="Whether it has been taught enough.")
    advice: list[Advice] = Field(examples=[[]])
    text: list[str] = Field(description="The prominent lines of its label.", examples=[["Warfarin", "1 mg tablets"]])
    examples: list[Example]
    last_seen: Sighting | None = Field(description="Set only by a stream that names a place.")

    @classmethod
    def of(cls, loaded: LoadedUser, object_id: str, language: Language, last_seen: Sighting | None) -> Object:
        kept = loaded.catalog.object(object_id)
        learnt = loaded.learnt[kept.revision]
        advice = language.advice(learnt.advice)
        if other := loaded.memory.confusable.get(object_id):
            apart = loaded.memory.text_apart.get(object_id)
            advice.append(language.easily_confused(loaded.catalog.objects[other].name, apart))
        examples = [
            Example(
                id=e.id,
                width=e.width,
                height=e.height,
                box=lesson.box or e.box,
                advice=language.advice(lesson.advice),
                used=lesson.used,
                kind="video" if lesson.filmed else "photo",
                created_at=e.created_at or kept.created_at,
            )
            for e, lesson in zip(kept.examples, learnt.examples, strict=True)
        ]
        return cls(
            id=kept.id,
            name=kept.name,
            created_at=kept.created_at,
            enough=learnt.enough,
            advice=advice,
            text=list(learnt.text),
            examples=examples,
            last_seen=last_seen,
        )


class Objects(BaseModel):
    objects: list[Object]


def describe(
    components: Components, access: Access, language: Language, ids: Sequence[str] | None = None
) -> list[Object]:
    """These objects, or all."""
    loaded = components.loader.get(access)
    ids = list(loaded.catalog.objects) if ids is None else ids
    sightings = components.last_seen.read(access.user, ids)
    return [Object.of(loaded, id_, language, sightings.get(id_)) for id_ in ids]


class Rename(BaseModel):
    name: str = Field(examples=["house keys"])


class Correction(BaseModel):
    id: str = Field(examples=[AN_ID])
    object_id: str | None = Field(description='Null for "none of mine".', examples=[AN_ID])
    box: Box | None
    width: int = Field(examples=[1280])
    height: int = Field(examples=[720])
    created_at: datetime

    @classmethod
    def of(cls, kept: KeptCorrection) -> Correction:
        return cls.model_validate(dict(kept.example) | {"object_id": kept.object_id, "created_at": kept.created_at})


class Corrections(BaseModel):
    corrections: list[Correction]


class Candidate(BaseModel):
    id: str = Field(examples=[AN_ID])
    name: str = Field(examples=["my keys"])
    confidence: float = Field(ge=0, le=1, examples=[0.97])
    present: bool = Field(description="Sure enough to tell someone who can't check.")
    possible: bool = Field(description="Not present, but worth walking towards.", examples=[False])
    hint: Hint | None = Field(description="What would settle a possible candidate. Otherwise null.", examples=[None])
    box: Box | None = Field(
        description="In fractions of the upright frame. Null if the checkpoint can't locate.",
        examples=[{"x": 0.41, "y": 0.55, "width": 0.2, "height": 0.12}],
    )
    text: list[str] = Field(description="The print that was read on the thing, most prominent first.", examples=[[]])


class Answer(BaseModel):
    object: str | None = Field(description="The best candidate that is present.", examples=["my keys"])
    object_id: str | None = Field(examples=[AN_ID])
    advice: list[Advice] = Field(examples=[[]])
    candidates: list[Candidate] = Field(description="Best first, whether present or not.")


class Reading(BaseModel):
    text: list[str] = Field(description="The lines of print, from the top.", examples=[["Warfarin", "1 mg tablets"]])
    codes: list[str] = Field(description="What product barcodes and QR codes hold.", examples=[["05012345678900"]])
    advice: list[Advice] = Field(examples=[[]])


class TokenRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt expiry must not give a token that lasts for ever.

    expires_in: float | None = Field(None, gt=0, le=100 * 365 * 86400, description="Seconds.", examples=[86400])
    label: str | None = Field(None, max_length=200, examples=["phone"])


class Token(BaseModel):
    id: str = Field(examples=[AN_ID])
    label: str | None = Field(examples=["phone"])
    created_at: datetime
    expires_at: datetime | None
    current: bool = Field(False, description="Whether this request was made with it.")


class NewToken(Token):
    token: str = Field(description="The secret. It is never shown again.", examples=["wt_YW5u.Xq3..."])


class Tokens(BaseModel):
    tokens: list[Token]


class Code(BaseModel):
    code: str = Field(description="It is good once.", examples=["4071-9538-2266"])
    user: str = Field(examples=["ann"])
    expires_at: datetime


class PairRequest(BaseModel):
    code: str = Field(max_length=64, description="Only its digits count.", examples=["4071-9538-2266"])
    label: str | None = Field(None, max_length=200, description="For the token, if the code gave none.")


class Paired(BaseModel):
    user: str = Field(examples=["ann"])
    token: str = Field(description="The secret. It is never shown again.", examples=["wt_YW5u.Xq3..."])


class User(BaseModel):
    id: str = Field(examples=["ann"])
    objects: int = Field(examples=[12])


class Users(BaseModel):
    users: list[User]
    next: str | None = Field(description="Pass it as `after` for the next page.")


class Me(BaseModel):
    user: str | None = Field(examples=["ann"])
    operator: bool = Field(examples=[False])


class Link(BaseModel):
    text: str = Field(min_length=1, max_length=1200, examples=["https://whatsit.example/#token=..."])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class SignIn(BaseModel):
    type: Literal["auth"]
    token: str


class Reset(BaseModel):
    type: Literal["reset"]


class Configure(BaseModel):
    """What is left out stays as it was."""

    type: Literal["configure"]
    top: int = Field(5, ge=1, le=MOST_CANDIDATES, strict=True)
    find: str | None = None
    place: str | None = None
