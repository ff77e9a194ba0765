"""Errors that a user can act on."""


class WhatsitError(Exception):
    """`code` is stable, for programs; `message` names the cause and what to do, for people.

    `facts` are what a program needs to say it in its own words, such as the name of a refused file.
    """

    def __init__(self, code: str, message: str, **facts: object) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.facts = facts

    def __str__(self) -> str:
        return self.message


class MediaError(WhatsitError):
    """A file or frame that is unreadable, unsupported or blank."""


class TooLarge(MediaError):
    """A file or frame past a stated limit."""


class CheckpointError(WhatsitError):
    """A checkpoint or its weights can't be had, read or served."""


class NotLocated(WhatsitError):
    """A correction names an object that can't be placed in its picture."""
