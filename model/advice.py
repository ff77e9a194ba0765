"""What a person can do to get better answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    code: str
    message: str


TextApart = tuple[tuple[str, ...], tuple[str, ...]]
"""Of two labels: the lines that only the first has, and those that only the second has."""

# On an answer.
FRAME_DARK = Advice("too_dark", "It is too dark to be sure. Turn on a light.")
FRAME_BLURRED = Advice("blurred", "The picture is too blurred to be sure. Move the camera more slowly.")
PARTLY_READ = Advice("partly_read", "Some of the print could not be read. Move closer, and hold the camera still.")

# On a frame of a recording that is under way.
NOTHING_IN_VIEW = Advice("nothing_in_view", "No one thing stands out. Hold it in front of the camera.")
TOO_FAR = Advice("too_far", "It is far away. Move closer.")
PARTLY_IN_VIEW = Advice("cut_off", "Part of it is out of the picture. Draw back.")

# On an example.
DARK = Advice("too_dark", "This is too dark. Turn on a light and record it again.")
BLURRED = Advice("blurred", "This is blurred. Hold the camera steady, a little further away, and record it again.")
PLAIN = Advice("plain", "This shows little detail. Record it again on a surface of another colour.")
TOO_SMALL = Advice("too_small", "The object is small in the picture. Record it again from closer.")
CUT_OFF = Advice("cut_off", "Part of the object is out of the picture. Record it again from further away.")
NOTHING_FOUND = Advice("nothing_found", "No object stands out. Put it alone on a plain surface and record it again.")
ANOTHER_THING = Advice("another_thing", "This seems to show another thing than the other examples do.")
LOOKS_DIFFERENT = Advice(
    "looks_different", "This looks unlike the other examples. Keep it if it is another side of the same thing."
)
SET_ASIDE = Advice("set_aside", "You chose not to use this example.")
FRAMES_LOST = Advice("frames_missing", "The server has lost the pictures of an example. Delete that example.")

# On an object.
NO_EXAMPLE = Advice("no_usable_example", "None of its examples can be used, so it won't be found. Record it again.")
HARD_TO_FIND = Advice("hard_to_find", "Its examples look unlike each other. Add a video that moves slowly around it.")
LIKE_SURROUNDINGS = Advice(
    "like_its_surroundings", "What is around it could be taken for it. Record it again alone, in another place."
)
UNREADABLE = Advice(
    "unreadable_label",
    "Its label can't be read, so it will only ever be a possible match. Record its front from closer, in good light. "
    "Only the Latin alphabet, Chinese and Japanese can be read.",
)
LITTLE_VARIETY = Advice("little_variety", "It has been seen from one side only. Add a video that moves around it.")
