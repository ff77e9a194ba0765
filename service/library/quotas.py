"""How much one user may keep."""

from whatsit.service.errors import Invalid
from whatsit.service.library.catalog import Catalog
from whatsit.service.settings import MB, Settings

QUOTAS = {
    "max_objects": ("too_many_objects", "A user can have {} objects."),
    "max_examples": ("too_many_examples", "An object can have {} examples."),
    "max_user_examples": ("too_many_examples", "A user can have {} examples in all."),
    "max_user_mb": ("too_much_kept", "A user can keep {} MB of frames."),
    "max_corrections": ("too_many_corrections", "A user can have {} corrections."),
    "max_tokens": ("too_many_tokens", "A user can have {} tokens."),
}


def check_quotas(before: Catalog, after: Catalog, settings: Settings) -> None:
    """Only growth is refused, so that someone over a limit that was lowered can still delete."""
    for name, used in _use(after).items():
        limit = getattr(settings, name)
        if used > limit and used > _use(before)[name]:
            code, message = QUOTAS[name]
            raise Invalid(code, f"{message.format(limit)} Delete some, or ask the operator to raise {name}.")


def _use(catalog: Catalog) -> dict[str, float]:
    counts = [len(kept.examples) for kept in catalog.objects.values()]
    return {
        "max_objects": len(counts),
        "max_examples": max(counts, default=0),
        "max_user_examples": sum(counts),
        "max_user_mb": sum(example.size for item in catalog.taught() for example in item.examples) / MB,
        "max_corrections": len(catalog.corrections),
        "max_tokens": len(catalog.tokens),
    }
