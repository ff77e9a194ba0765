"""The one error that the client raises."""

from whatsit.model.errors import WhatsitError


class ClientError(WhatsitError):
    """`code` is the service's own, or one of the client's, such as `unreachable`.

    `status` is the HTTP status or the stream's close code, and None when there was neither.
    """

    def __init__(self, code: str, message: str, status: int | None = None) -> None:
        super().__init__(code, message)
        self.status = status


def unreachable(url: str, cause: Exception) -> ClientError:
    return ClientError("unreachable", f"No answer from {url} ({cause}). Is `whatsit serve` running there?")
