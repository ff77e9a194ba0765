"""The stream that guides a recording. It differs from the one that recognises only in what it says of a frame."""

from concurrent.futures import Executor
from functools import cached_property

from whatsit.model.coach import Coach
from whatsit.model.query_image import QueryImage
from whatsit.service.api.mailbox import WaitingFrame
from whatsit.service.api.stream import Stream
from whatsit.service.library.catalog import Catalog
from whatsit.service.library.recognition import Reply
from whatsit.service.library.user_loader import LoadedUser


class GuideStream(Stream):
    @cached_property
    def _coach(self) -> Coach:
        return self._components.recognition.coach()

    def _lane(self) -> Executor:
        """Its frames take longer, and mustn't hold up someone's search."""
        return self._components.recognition.scheduler.photos

    def _reset(self) -> None:
        self._coach.reset()

    def _reply(self, frame: WaitingFrame, query: QueryImage) -> Reply:
        return {"type": "guidance", "frame": frame.number, **vars(self._coach.see(query))}

    def _poll(self) -> tuple[Catalog, LoadedUser | None]:
        """It needs nothing that the user has taught, so it never waits for that."""
        catalog = self._components.catalogs.open(self._access, self._loaded.catalog)
        return catalog, LoadedUser(catalog, {}, self._loaded.memory)
