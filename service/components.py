"""The parts of a running service, put together."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from whatsit.model.media.workers import Decoders
from whatsit.model.process.scheduler import Scheduler
from whatsit.model.recognizer import Recognizer
from whatsit.service import metrics
from whatsit.service.library.catalog_store import CatalogStore
from whatsit.service.library.features import Features
from whatsit.service.library.last_seen import LastSeen
from whatsit.service.library.pairing import Pairing
from whatsit.service.library.recognition import RecognitionService
from whatsit.service.library.sweeper import Sweeper
from whatsit.service.library.teaching import Teaching
from whatsit.service.library.tokens import Tokens
from whatsit.service.library.user_loader import UserLoader
from whatsit.service.settings import Settings
from whatsit.service.slots import AnonymousSockets, Slots
from whatsit.service.store.storage import Storage


@dataclass(frozen=True)
class Components:
    settings: Settings
    recognizer: Recognizer
    catalogs: CatalogStore
    tokens: Tokens
    pairing: Pairing
    features: Features
    loader: UserLoader
    last_seen: LastSeen
    teaching: Teaching
    recognition: RecognitionService
    requests: Slots
    uploads: Slots
    videos: Slots
    streams: Slots
    anonymous: AnonymousSockets


@contextmanager
def assembled(settings: Settings, storage: Storage, operator_key: str) -> Iterator[Components]:
    with ExitStack() as stack:
        # The decoding processes start first, and warm up while the model loads.
        scheduler = stack.enter_context(closing(Scheduler(settings.frame_threads, settings.decoders)))
        decoders = stack.enter_context(closing(Decoders(scheduler.decoding.size, settings.decode_seconds)))
        recognizer = Recognizer(
            settings.checkpoint, cache_dir=settings.cache_dir, device=settings.device, scheduler=scheduler
        )
        scheduler.warm(recognizer.warm)
        catalogs = CatalogStore(storage, settings)
        tokens = Tokens(catalogs, operator_key)
        features = Features(catalogs, recognizer)
        loader = UserLoader(catalogs, features, recognizer)
        metrics.CACHE_BYTES.set_function(lambda: loader.size() + catalogs.cache.size)
        stack.enter_context(closing(Sweeper(catalogs, recognizer.fingerprint, scheduler.chores, scheduler.chores.size)))
        yield Components(
            settings,
            recognizer,
            catalogs,
            tokens,
            Pairing(catalogs, tokens),
            features,
            loader,
            LastSeen(catalogs),
            Teaching(catalogs, features, loader, decoders, scheduler.decoding),
            RecognitionService(recognizer, decoders, loader),
            requests=Slots("requests", settings.max_requests, settings.max_user_requests),
            uploads=Slots("uploads", settings.max_uploads, settings.max_user_uploads),
            videos=Slots("videos", settings.max_videos, settings.max_user_videos),
            streams=Slots("streams", settings.max_streams, settings.max_user_streams),
            anonymous=AnonymousSockets(settings.max_anonymous_sockets, settings.sign_in_seconds),
        )
