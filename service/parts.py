"""The parts of a running service, put together."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from model.cores import cores
from model.media.workers import Decoders
from model.recognizer import Recognizer
from service import metrics
from service.library.catalogs import Catalogs
from service.library.features import Features
from service.library.looking import Looking
from service.library.minds import Minds
from service.library.pairing import Pairing
from service.library.teaching import Teaching
from service.library.tokens import Tokens
from service.settings import Settings
from service.slots import AnonymousSockets, Slots
from service.store.base import Store


@dataclass(frozen=True)
class Parts:
    settings: Settings
    catalogs: Catalogs
    tokens: Tokens
    pairing: Pairing
    features: Features
    minds: Minds
    teaching: Teaching
    looking: Looking
    requests: Slots
    uploads: Slots
    videos: Slots
    streams: Slots
    anonymous: AnonymousSockets


@contextmanager
def assembled(settings: Settings, store: Store, operator_key: str) -> Iterator[Parts]:
    with ExitStack() as stack:
        # The decoding processes start first, and warm up while the model loads.
        workers = settings.decoders or min(4, max(2, cores()))
        decoders = stack.enter_context(closing(Decoders(workers, settings.decode_seconds)))
        recognizer = Recognizer(settings.checkpoint, cache_dir=settings.cache_dir, device=settings.device)
        catalogs = Catalogs(store, settings)
        tokens = Tokens(catalogs, operator_key)
        features = stack.enter_context(closing(Features(catalogs, recognizer)))
        minds = Minds(catalogs, features, recognizer)
        metrics.CACHE_BYTES.set_function(lambda: minds.cache.size + catalogs.cache.size)
        yield Parts(
            settings,
            catalogs,
            tokens,
            Pairing(catalogs, tokens),
            features,
            minds,
            Teaching(catalogs, features, minds, decoders),
            stack.enter_context(closing(Looking(recognizer, decoders, minds, settings))),
            requests=Slots("requests", settings.max_requests, settings.max_user_requests),
            uploads=Slots("uploads", settings.max_uploads, settings.max_user_uploads),
            videos=Slots("videos", settings.max_videos, settings.max_user_videos),
            streams=Slots("streams", settings.max_streams, settings.max_user_streams),
            anonymous=AnonymousSockets(settings.max_anonymous_sockets, settings.sign_in_seconds),
        )
