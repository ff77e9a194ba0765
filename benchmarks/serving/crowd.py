"""Large users, made in the store, since teaching them would take far longer than what is measured."""

from collections.abc import Iterator
from contextlib import closing

from tests.servers import Server
from whatsit.service.library.catalog import Catalog, KeptItem, features_field, frames_field, new_id
from whatsit.service.library.catalog_store import Change, read_catalog, write_catalog
from whatsit.service.settings import Settings
from whatsit.service.store.opening import open_storage
from whatsit.service.store.storage import Storage


def storage_of(server: Server) -> closing[Storage]:
    names = ("data_dir", "redis_url", "frames_url")
    own = {name: str(value) if (value := server.settings.get(name)) else None for name in names}
    return closing(open_storage(Settings.model_validate(own)))


def copy_objects(
    server: Server, source: str, target: str, objects: int, corrections: int = 0, *, features: bool = True
) -> None:
    """Gives `target` that many copies of the objects and corrections of `source`, with or without what was learnt."""
    with storage_of(server) as storage:
        catalog, before = read_catalog(storage, source), read_catalog(storage, target)
        kept, corrected = list(catalog.objects.values()), list(catalog.corrections.values())
        pairs: list[tuple[KeptItem, KeptItem]] = []
        for number in range(objects):
            old = kept[number % len(kept)]
            examples = tuple(example.but(id=new_id()) for example in old.examples)
            pairs.append((old, old.but(id=new_id(), name=f"copy {new_id()}", examples=examples)))
        for one in (corrected[number % len(corrected)] for number in range(corrections)):
            pairs.append((one, one.but(example=one.example.but(id=new_id()))))

        def fields() -> Iterator[tuple[str, bytes]]:
            for old, new in pairs:
                names = {
                    frames_field(a.id): frames_field(b.id) for a, b in zip(old.examples, new.examples, strict=True)
                }
                for fingerprint in catalog.fingerprints if features else ():
                    names[features_field(fingerprint, old.revision)] = features_field(fingerprint, new.revision)
                values = storage.read(source, list(names))
                yield from ((name, value) for name, value in zip(names.values(), values, strict=True) if value)

        made = [{new.id: new for _, new in some} for some in (pairs[:objects], pairs[objects:])]
        after: Catalog = before.but(
            objects=before.objects | made[0],
            corrections=before.corrections | made[1],
            fingerprints=catalog.fingerprints,
        )
        if not write_catalog(storage, target, before, Change(after, fields())):
            raise RuntimeError("the user changed meanwhile")
