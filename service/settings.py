"""Every setting. Each is an option of `whatsit serve` and an environment variable, `WHATSIT_<NAME>`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

MB = 1_000_000


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WHATSIT_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on; 0 takes a free one."""
    public_url: str | None = None
    """The address that people reach the service at, for the sign-in link, if it is behind a proxy."""
    api_key: SecretStr | None = None
    """The operator's key, which opens every user. If unset, the first start makes one."""
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = ()
    """Other origins whose pages may call the service, with commas between: `https://app.example`."""

    data_dir: Path = Field(default_factory=lambda: user_data_path("whatsit"))
    """The folder of the SQLite store and the operator's key. If unset, the account's data folder."""
    redis_url: SecretStr | None = None
    """Keep users in this Redis, or in the cluster that it is a node of, instead of SQLite."""
    redis_trusted: bool = False
    """Don't check that Redis logs every write and never evicts: for a managed Redis that hides its settings."""
    frames_url: str | None = None
    """Keep frames in this folder, or at `s3://BUCKET/PREFIX`, and not in the store."""
    sweep_seconds: PositiveFloat = 120
    """How soon what was deleted or left by a crash is swept from the store's files."""

    checkpoint: str = "default"
    """`default`, `baseline` or the path of a trained checkpoint."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the model runs: `auto`, `cpu` or `cuda`."""
    cache_dir: Path | None = None
    """The folder of compiled models. If unset, the account's cache folder."""
    frame_threads: PositiveInt | None = None
    """How many stream frames are worked on at once. If unset, one a core."""
    decoders: PositiveInt | None = None
    """How many processes decode uploads. If unset, one a core, from 2 to 4."""
    cache_mb: PositiveInt = 80
    """Memory for the users who were served last."""

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """`debug`, `info`, `warning` or `error`. Each request is a line at `info`."""
    shutdown_seconds: PositiveInt = 60
    """How long requests under way may take to finish after SIGTERM."""

    max_upload_mb: PositiveInt = 1024
    """The size of one upload, all its files together."""
    max_files: PositiveInt = 100
    """Files in one request."""
    max_objects: PositiveInt = 1000
    """Objects of one user."""
    max_examples: PositiveInt = 100
    """Examples of one object."""
    max_user_examples: PositiveInt = 10_000
    """Examples of one user."""
    max_user_mb: PositiveInt = 1000
    """Kept frames of one user."""
    max_corrections: PositiveInt = 500
    """Corrections of one user."""
    max_tokens: PositiveInt = 1000
    """Live tokens of one user."""
    max_frame_mb: PositiveInt = 8
    """The size of one stream frame. A message of twice this ends the stream."""
    max_streams: PositiveInt = 256
    """Open streams."""
    max_user_streams: PositiveInt = 40
    """Open streams of one user."""
    max_uploads: PositiveInt = 64
    """Uploads and exports under way."""
    max_user_uploads: PositiveInt = 16
    """Uploads and exports under way for one user."""
    max_videos: PositiveInt = 4
    """Videos being recognised. Each holds a decoding process."""
    max_user_videos: PositiveInt = 2
    """Videos being recognised for one user."""
    max_requests: PositiveInt = 256
    """Requests under way."""
    max_user_requests: PositiveInt = 64
    """Requests under way for one user."""
    max_anonymous_sockets: PositiveInt = 64
    """WebSockets that have not signed in yet. One more closes the oldest."""
    sign_in_seconds: PositiveFloat = 10
    """How long a WebSocket has to sign in."""
    idle_seconds: PositiveFloat = 300
    """How long a stream may send nothing."""
    stall_seconds: PositiveFloat = 30
    """How long a client may take over its headers, pause in an upload, or leave a reply unread."""
    decode_seconds: PositiveFloat = 120
    """How long one file may take to decode."""

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        if isinstance(value, str):
            return tuple(origin.strip().rstrip("/").lower() for origin in value.split(",") if origin.strip())
        return value

    @field_validator("data_dir", "cache_dir")
    @classmethod
    def _absolute(cls, value: Path | None) -> Path | None:
        return value and value.expanduser().absolute()
