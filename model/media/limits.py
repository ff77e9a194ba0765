"""What the decoders refuse, set well above what phones and cameras write."""

from whatsit.model.errors import TooLarge

JPEG_PIXELS = 210_000_000  # The largest phone sensors have 200 megapixels, and a JPEG decodes at an eighth of its size.
PHOTO_PIXELS = 110_000_000  # Other formats decode at full size.
FRAME_PIXELS = 8192 * 4352  # 8K, for a video's frames and a stream's.
VIDEO_SECONDS = 30 * 60
VIDEO_FRAMES = 120_000  # Half an hour at 60 frames a second, and a margin.
RECORDING_BYTES = 1_650_000
DECODER_BYTES = 3 * 2**30  # The memory of one worker process.


def check_pixels(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise TooLarge(
            "too_many_pixels",
            f"The picture is {width} x {height} pixels, over the limit of {limit / 1e6:.3g} megapixels. "
            "Send a smaller one.",
        )


def check_length(frames: int, seconds: float) -> None:
    if frames > VIDEO_FRAMES or seconds > VIDEO_SECONDS:
        raise TooLarge(
            "video_too_long",
            f"The video is over the limit of {VIDEO_SECONDS // 60} minutes or {VIDEO_FRAMES:,} frames. "
            "Trim it: a few seconds are enough to teach from.",
        )
