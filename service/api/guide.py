"""The stream that guides a recording. It differs from the one that recognises only in what it says of a frame."""

from concurrent.futures import Executor
from functools import cached_property

from whatsit.model.coach import Coach
from whatsit.model.shot import Shot
from whatsit.service.api.mailbox import Frame
from whatsit.service.api.stream import Stream
from whatsit.service.library.catalog import Catalog
from whatsit.service.library.looking import Reply
from whatsit.service.library.minds import Mind


class GuideStream(Stream):
    @cached_property
    def _coach(self) -> Coach:
        return self._parts.looking.coach()

    def _lane(self) -> Executor:
        """Its frames take longer, and mustn't hold up someone's search."""
        return self._parts.looking.scheduler.photos

    def _reset(self) -> None:
        self._coach.reset()

    def _reply(self, frame: Frame, shot: Shot) -> Reply:
        return {"type": "guidance", "frame": frame.number, **vars(self._coach.see(shot))}

    def _poll(self) -> tuple[Catalog, Mind | None]:
        """It needs nothing that the user has taught, so it never waits for that."""
        catalog = self._parts.catalogs.open(self._access, self._mind.catalog)
        return catalog, Mind(catalog, {}, self._mind.memory)
