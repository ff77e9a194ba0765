"""The uniform clip sampler of Gu et al., "Improving ProtoNet for Few-Shot Video Object Recognition" (2022)."""

import random
from collections.abc import Callable, Sequence
from itertools import pairwise

CLIP_LENGTH = 8
CHUNK_FRAMES = 96
MOST_CLIPS = 11  # What 1,000 frames give, where the paper's code cuts a video off.

Sampler = Callable[[int, int], list[list[int]]]
"""A count of frames and a seed in, clips of frame numbers out."""


def uniform_clips(frame_count: int, seed: int, clip_length: int = CLIP_LENGTH) -> list[list[int]]:
    """Cut a video into clips that don't overlap, group them into chunks, and draw one clip from each chunk.

    A short last clip repeats its last frame. Past 1,000 frames the chunks grow, so that 11 cover the whole video.
    """
    candidates = -(-frame_count // clip_length)
    if frame_count > 1000 and candidates >= MOST_CLIPS:
        bounds = [candidates * chunk // MOST_CLIPS for chunk in range(MOST_CLIPS + 1)]
    else:
        bounds = [*range(0, candidates, -(-CHUNK_FRAMES // clip_length)), candidates]
    draw = random.Random(seed)
    starts = [draw.randrange(low, high) * clip_length for low, high in pairwise(bounds)]
    return [[min(start + step, frame_count - 1) for step in range(clip_length)] for start in starts]


def start_at_key_frames(clips: list[list[int]], key_frames: Sequence[int], frame_count: int) -> list[list[int]]:
    """Slide each clip to the nearest key frame within half a chunk, unless it would meet another clip there.

    A decoder can only start at a key frame, so this saves most of the work, and a clip's place in its chunk is a
    random draw anyway. The first frame doesn't count: the camera is often still astray.
    """
    reach = max(CHUNK_FRAMES, frame_count // MOST_CLIPS) // 2
    moved = list(clips)
    for index, clip in enumerate(clips):
        low = max(clip[0] - reach, moved[index - 1][-1] + 1 if index else 1)
        high = min(clip[0] + reach, (clips[index + 1][0] if index + 1 < len(clips) else frame_count) - len(clip))
        nearby = [(abs(key - clip[0]), key) for key in key_frames if low <= key <= high]
        if nearby:
            start = min(nearby)[1]
            moved[index] = list(range(start, start + len(clip)))
    return moved
