"""The uniform clip sampler of Gu et al., "Improving ProtoNet for Few-Shot Video Object Recognition" (2022)."""

import random
from itertools import pairwise

CLIP_LENGTH = 8
CHUNK_FRAMES = 96
MOST_CLIPS = 11  # What 1,000 frames give, where the paper's code cuts a video off.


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
