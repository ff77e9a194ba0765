"""What a person can do to get better answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    code: str
    message: str


# On an answer.
FRAME_DARK = Advice("too_dark", "It is too dark to be sure. Turn on a light.")
FRAME_BLURRED = Advice("blurred", "The picture is too blurred to be sure. Move the camera more slowly.")

# On an example.
DARK = Advice("too_dark", "This is too dark. Turn on a light and record it again.")
BLURRED = Advice("blurred", "This is blurred. Hold the camera steady, a little further away, and record it again.")
PLAIN = Advice("plain", "This shows little detail. Record it again on a surface of another colour.")
TOO_SMALL = Advice("too_small", "The object is small in the picture. Record it again from closer.")
CUT_OFF = Advice("cut_off", "Part of the object is out of the picture. Record it again from further away.")
NOTHING_FOUND = Advice("nothing_found", "No object stands out. Put it alone on a plain surface and record it again.")

# On an object.
LITTLE_VARIETY = Advice("little_variety", "It has been seen from one side only. Add a video that moves around it.")
