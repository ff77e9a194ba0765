"""Settings as command-line options. They are added only to the command that runs, since pydantic is slow to import."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from whatsit.model.errors import WhatsitError

if TYPE_CHECKING:
    from whatsit.service.settings import Settings

STORE = ("data_dir", "redis_url", "redis_trusted", "frames_url")


class Parser(argparse.ArgumentParser):
    """`settings` names those that the command takes, or is "all"."""

    def __init__(self, *args: Any, settings: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._settings = settings

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._settings:
            self._add_settings()
        return super().parse_known_args(args, namespace)

    def _add_settings(self) -> None:
        from whatsit.service.settings import Settings

        group = self.add_argument_group("settings", "Each is also an environment variable, WHATSIT_<NAME>.")
        for name in Settings.model_fields if self._settings == "all" else self._settings:
            field = Settings.model_fields[name]
            shown = f" (default: {field.default})" if type(field.default) in (int, float, str) else ""
            kind: dict[str, Any] = {"metavar": name.rpartition("_")[2].upper()}
            group.add_argument(
                "--" + name.replace("_", "-"),
                default=argparse.SUPPRESS,
                help=f"{field.description}{shown}",
                **({"action": "store_true"} if field.annotation is bool else kind),
            )


def read_settings(arguments: argparse.Namespace) -> Settings:
    from pydantic import ValidationError

    from whatsit.service.settings import Settings

    try:
        return Settings(**{name: value for name, value in vars(arguments).items() if name in Settings.model_fields})
    except ValidationError as error:
        wrong = error.errors()[0]
        name = str(wrong["loc"][0])
        message = f"--{name.replace('_', '-')} (WHATSIT_{name.upper()}): {wrong['msg']}."
        raise WhatsitError("invalid_setting", message) from None
