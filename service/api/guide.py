"""The stream that guides a recording. It differs from the one that recognises only in what it says of a frame."""

from concurrent.futures import Executor
from functools import cached_property

from model.coach import Coach
from service.api.mailbox import Frame
from service.api.stream import Stream
from service.library.looking import Reply


class GuideStream(Stream):
    @cached_property
    def _coach(self) -> Coach:
        return self._parts.looking.coach()

    def _pool_for(self, frame: Frame) -> Executor:
        """Its frames take longer, and mustn't hold up someone's search."""
        return self._parts.looking.slow_pool

    def _reset(self) -> None:
        self._coach.reset()

    def _reply(self, frame: Frame) -> Reply:
        return {"type": "guidance", "frame": frame.number, **self._parts.looking.guide(self._coach, frame.data)}
