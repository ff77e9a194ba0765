"""The web page, its words, and the cookie that outlasts a browser's own storage."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from whatsit.service.api.gate import bearer
from whatsit.service.api.inputs import TheComponents, TheLanguage
from whatsit.service.errors import Forbidden
from whatsit.service.languages import languages

WEB = Path(__file__).parents[1] / "web"
COOKIE = "whatsit"
COOKIE_SECONDS = 400 * 86400
"""The longest that browsers allow. Each visit renews it."""

router = APIRouter(include_in_schema=False)


@router.get("/")
async def page() -> FileResponse:
    return FileResponse(WEB / "index.html")


@router.get("/words")
async def words(language: TheLanguage) -> dict[str, object]:
    names = {one.code: one.name for one in languages().values()}
    return {"language": language.code, "messages": language.messages, "languages": names}


@router.api_route("/session/token", methods=["GET", "POST", "DELETE"])
def kept_token(request: Request, response: Response, components: TheComponents) -> dict[str, str | None]:
    """Gives, keeps or drops the page's copy of a user's token. No other route looks at the cookie.

    A form can't send the header, and another origin's script can't send it together with cookies.
    """
    if "x-whatsit-page" not in request.headers or request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise Forbidden("origin_not_allowed", "Only Whatsit's own page can use this route.")
    if request.method == "GET":
        return {"token": request.cookies.get(COOKIE)}
    secret = bearer(request.headers) if request.method == "POST" else None
    # A cookie goes to every port of its host, so the operator's key is never put in one.
    token = secret if secret and components.tokens.identify(secret) else ""
    secure = request.headers.get("origin", "").startswith("https:")
    age = COOKIE_SECONDS if token else 0
    # With no path it gets this route's folder, under whatever prefix a proxy adds.
    response.set_cookie(COOKIE, token, age, path=None, secure=secure, httponly=True, samesite="strict")
    return {}
