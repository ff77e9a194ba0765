"""Why a file can't be used, in words for the person who sent it."""

from whatsit.model.errors import MediaError


def unsupported() -> MediaError:
    return MediaError(
        "unsupported_media",
        "The file is not a video or picture that can be read. Send MP4, MOV, WebM, JPEG, PNG, HEIC or WebP.",
    )


def damaged() -> MediaError:
    return MediaError("damaged_media", "The file is damaged or cut short. Send it again.")


def sound_only() -> MediaError:
    return MediaError("audio_only", "The file holds only audio, and no video. Send a video or a photo.")


def blank() -> MediaError:
    return MediaError("blank_media", "The recording is blank. Uncover the lens, add light and record again.")
