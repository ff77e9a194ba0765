"""The tuned numbers of recognition by regions, a section for each stage. Every checkpoint holds its own copy."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Temperature = Annotated[float, Field(ge=0.02)]
"""A lower one would overflow single precision."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Exposure(Section):
    """Brightening a dim picture, or a dim part of one."""

    highlight: float = Field(default=0.99, ge=0, le=1)
    level: float = Field(default=210, gt=0, le=255)
    """The quantile of its levels that counts as its brightest, and the level to which that is raised."""
    most_gain: float = Field(default=5, ge=1)
    """More would show only noise. 1 switches brightening off."""
    most_tint: float = Field(default=1.4, ge=1)
    """How much more one colour may be raised than another. A lamp's light is yellow, but so is a wooden table."""
    dim: float = Field(default=1.5, gt=1)
    """The gain from which a picture's tint is mended in full."""


class Light(Section):
    """Seeing a thing in the light that it was taught in."""

    highlight: float = Field(default=0.98, ge=0, le=1)
    shadow: float = Field(default=0.01, ge=0, le=1)
    """The quantiles of a picture's levels that are taken to be white and black."""
    tint: tuple[float, float] = (0.12, 0.6)
    """The least difference from the taught tint that is worth mending, and the most that is mended."""
    veil: tuple[float, float] = (35, 100)
    """The same for the level of black, which glare or a smudged lens raises. More would turn a grey thing black."""
    black: float = 10
    """The level to which it is lowered."""
    gain: float = 0.01
    """How much a change must raise the thing's cosine to be kept. 1 switches changes off."""


class Saliency(Section):
    """Which patches of a teaching view are the object. Set by looking at the masks of the labelled sets."""

    centre_spread: float = 0.25
    """How far from the centre the object tends to lie, as a share of the view."""
    smoothing_reach: float = 3.0
    smoothing_temperature: float = 0.15
    """Scores spread between patches that are this near, in patches, and this alike, in cosine."""
    smoothing_floor: float = 0.02
    """What is left of that between patches that are far apart."""
    full_attention: float = 0.95
    """The quantile of a view's attention that counts in full."""
    border_patches: int = Field(default=5, ge=1)
    """A patch is compared with this many of the border's, the most similar ones."""
    box_rim: tuple[float, float] = (0.2, 0.5)
    """The share of a user's box, on each side, that counts for less, and what it counts for."""
    least_attention: tuple[float, float] = (0.5, 0.15)
    """What a patch counts for if the class token ignores it, in a photo and in a video. More of it takes in the bowl
    with the berries. A video gets less, since it wanders over the thing's neighbours too."""
    hand: float = 0.25
    sure_hand: float = 0.42
    """Cosines with a hand. Parts of dolls and pets reach the first, so it counts only in a view that has the second."""
    moving_hand: float = 0.15
    """The same before a fixed camera, where a hand is to be expected."""
    fixed_camera: float = 0.15
    still_share: float = 1 / 3
    """A camera is fixed if that share of the patches change by less than the first, in 1 minus the cosine."""
    moving_share: float = 0.02
    """Motion counts only if this share of the patches surely moves."""
    moving: tuple[float, float] = (0.12, 0.35)
    """The change of a patch that is surely still, and of one that surely moves."""
    still_weight: float = 0.1
    """What a still patch counts for, where others move."""
    compared_views: int = Field(default=6, ge=0)
    """How many other views vote on each view's patches."""
    voting_rounds: int = Field(default=2, ge=0)
    aim_power: float = 0.25
    """How strongly each round pulls back towards the centre."""
    seeds: tuple[float, float] = (0.2, 0.55)
    """The prior under which a patch starts as ground, and over which it starts as object."""
    inland: tuple[float, float] = (0.45, 0.7)
    plain_prior: tuple[float, float] = (0.25, 0.4)
    """A patch counts less and less as ground as its unlikeness to the border goes from the first to the second. Past
    that, it starts as object from this prior: in a photo, and in a video, whose views share their neighbours."""
    border_seed: float = 0.3
    """A patch on the border starts as ground under this prior."""
    central_doubt: float = 0.7
    """How much less a patch at the centre counts as ground."""
    labelling_rounds: int = Field(default=3, ge=1)
    smoothed_share: float = 0.4
    reseeds: tuple[float, float] = (0.25, 0.5)
    least_prior: float = 0.3
    """Each round smooths its scores by the first, and seeds the next round as `seeds` did, but by those scores. An
    object's seed weighs its prior plus the last."""
    ground_weight: float = 1.5
    ridge: float = Field(default=0.02, gt=0)
    """The two settings of the regression that tells the object's patches from the ground's."""
    inside: float = 0.42
    """The score from which a patch or a pixel is on the object."""
    zoom_under: float = 0.4
    """An object that spans less of its view is found again in a crop around it."""


class Outline(Section):
    """Moving a mask's edges to where the colours change."""

    rounds: int = Field(default=3, ge=0)
    prior_weight: float = 6.0
    colour_weight: float = 1.2
    ground_reach: float = 14.0
    """How far from the object the ground's colours are taken, in pixels of a view that is 128 wide."""
    plain_step: int = 4
    """Neighbouring pixels that differ by fewer levels belong to one plain area."""
    plain_ground: tuple[float, float] = (0.05, 0.4)
    """A plain area is ground if it covers the first share of the view, and less than the second is in the mask."""
    same_paper: int = 16
    paper_share: float = 0.5
    blank_share: float = 0.9
    """A view may be all one sheet if the second share of it, and of its mask, is within the first's levels of one
    colour. The mask must also hold print, or have the third share of that colour."""
    core: float = 0.6
    """The depth into the mask, as a share of the greatest, from which a pixel counts fully for the object's colours."""
    colour_odds: tuple[float, float] = (-4, 3)
    """The limits of the log odds that a colour can give."""


class Teaching(Section):
    """What is kept of an object."""

    views: int = Field(default=18, ge=1)
    """Shared among an object's examples, each of which gets at least one."""
    studied_examples: int = Field(default=8, ge=1)
    """Those that share the views. Any others are only glanced at."""
    glanced_views: int = Field(default=2, ge=1)
    """Of an example, when it is compared with the others."""
    staged_views: int = Field(default=4, ge=0)
    """Views that are also seen at several sizes on a made-up ground."""
    turned_views: int = Field(default=2, ge=0)
    verified_views: int = Field(default=6, ge=1)
    """Views that the verifier sees."""
    distant_side: int = Field(default=72, ge=8)
    """Each view is also learnt as it would look at this many pixels."""
    keypoints: int = Field(default=2400, ge=1)
    """Of an object, at most. On `cartons`, 1,600 find fewer at the same false alarms, and 3,200 hardly more."""
    small: float = 0.1
    """An object that spans less of its view gets the advice `too_small`."""
    stands_out: tuple[float, float] = (0.19, 0.32)
    """A photo and a video show nothing if the object stands out less. A carton before a shelf of its kind has 0.24."""
    astray: float = 0.2
    """A video's view is left out if the object stands out less than this, and than half as much as usual."""
    same_thing: tuple[float, float] = (0.165, 0.3)
    """The likeness from which two examples may show one thing, and from which they surely do."""
    found_again: float = 0.1
    """The confidence that half of an object's views must get when each is left out, for it to be taught enough."""
    new_side: float = 0.86
    """While recording, a view shows a new side if its cosine with each of the earlier sides is lower."""
    far: float = 0.22
    """While recording, a thing that spans less of the picture is too far."""
    cut_off: float = 0.38
    """An object that covers more of one edge of its view gets the advice `cut_off`."""


class Search(Section):
    turned_penalty: float = 0.05
    """Things mostly stand as they were taught."""
    blur: float = Field(default=0.8, gt=0)
    """In cells. A peak must be wider than one cell."""
    centre: float = 0.75
    tighter: tuple[float, ...] = (0, 0.1, 0.2)
    """A box's level is raised by these in turn, until the heat at its centre has this share of the peak."""
    repeat_penalty: float = 0.08
    """An object's further peaks wait behind other objects' first ones."""
    same_box: float = 0.55
    """The overlap (IoU) from which a proposal adds nothing to another, or to a track."""
    sharp: float = 0.3
    """The `QueryImage.focus` under which a finer search would find nothing more."""


class Tracking(Section):
    memory: int = Field(default=240, ge=1)
    """Frames for which a track keeps what a look or a check said."""
    kept_looks: int = Field(default=8, ge=1)
    """Its newest, and the best of the rest."""
    round_trip: float = 3.0
    """A point is followed only if following it back ends this near to its start, in pixels of a frame 320 long."""
    same_thing: float = 0.5
    still_like: float = 0.4
    """A look has missed a track if its cosine with the last look is under the first, or if its cosine with the track's
    object is under the second's share of the best so far."""
    trusted_box: float = 0.5
    trusted_gap: float = 0.1
    """A look's box replaces the one that was followed if it has this cosine. A larger box must also be within this of
    the track's best, since a worse look has often taken in a neighbour."""
    misses: int = Field(default=3, ge=1)
    """Looks running that may miss a track before it is dropped."""
    similar_size: float = 0.25
    """Two boxes are on one thing if each holds the other's centre, and their areas have at least this ratio."""
    rest: int = 3
    """Frames between the looks at a track that has had a few."""
    hopeless: tuple[float, int] = (0.3, 6)
    """A track whose looks have all had a lower cosine than the first rests for the second's frames."""
    still_level: int = 12
    settled: int = Field(default=45, ge=1)
    """A frame is still if no pixel of it, at 160 px, has changed by more levels. After this many of them, further
    ones get the last answer."""
    new_wait: float = 4.0
    """The frames that a track counts as having waited for its first look."""
    new_place: float = 2.0
    """That is multiplied by this where no track has been looked at. In a crowd, the known things take most looks."""
    unpromising_weight: float = 0.4
    """How often a track that is not worth a check is looked at, against one that is."""


class Keypoints(Section):
    """RootSIFT, and the geometry that a match must keep."""

    contrast: float = 0.02
    side: int = Field(default=352, ge=32)
    """The longest side at which a region is searched for keypoints."""
    margin: float = 0.25
    least_region: float = 0.4
    """A check takes keypoints from this far around a thing, as a share of it, and from this share of the picture."""
    most: int = Field(default=560, ge=1)
    ratio: float = 0.9
    """Lowe's test, loosely: letters repeat, and the geometry rejects what gets through."""
    most_matches: int = Field(default=160, ge=1)
    fewest_inliers: int = Field(default=5, ge=3)
    aligning: int = 8
    """Inliers from which a match is trusted to frame a crop."""
    place_tolerance: float = 0.4
    turn_tolerance: float = 0.55
    """How far two matches may disagree on where the other lies, and on their turn and scale, as shares."""
    reprojection: float = 0.025
    """Of the region's longest side."""
    most_stretch: float = 4.0
    same_colour: float = 0.13
    """In chroma."""
    surroundings: int = Field(default=3, ge=0)
    """Keypoints around the object that count for each one on it. Alone, the table would match."""


class Matching(Section):
    """Pairing off the patches of a crop with those of an object's views."""

    objects: int = Field(default=6, ge=0)
    """The likeliest ones, which a check matches. 0 switches it off."""
    verifier_width: int = Field(default=256, ge=8)
    """Of the verifier's numbers for a patch, those that are kept."""
    temperatures: tuple[Temperature, Temperature] = (0.04, 0.064)
    """Of the softmax, for the verifier's patches and for the backbone's."""
    best_views: int = Field(default=2, ge=1)
    """A patch counts by the mean of this many views, so that an object with many views doesn't match everything."""
    core: float = Field(default=0.25, gt=0)
    """A taught patch counts in full from this share of the weight of the object's most central one."""


class Reading(Section):
    """Labels. Set on `packs`, `cartons` and made-up packs in other fonts and scripts."""

    margin: float = 0.2
    """How far around a thing print is looked for, as a share of it."""
    tallest: float = 0.4
    """Of the thing's size. The detector takes many a whole thing for one letter."""
    first_views: int = Field(default=9, ge=1)
    """Teaching reads this many views, evenly spread, and the rest only if one of them shows print."""
    taught_lines: int = Field(default=12, ge=1)
    lines: int = Field(default=8, ge=0)
    """The tallest lines that are read in a teaching view, and in a check. 0 switches reading off."""
    sought_lines: int = Field(default=3, ge=0)
    """Further lines that a check reads where a label says that they are, if they were missed or poorly read."""
    legible: float = 0.85
    """The `Line.legibility` from which a line counts as read."""
    illegible: float = 0.25
    """A label can't be read if more than this share of its large print was not."""
    sure: float = 0.85
    sure_alone: float = 0.98
    """The chance that each character must have for a word to count against an object, and in a line of one or two."""
    sure_short: float = 0.95
    """The same for a word of up to three letters, or as short a number in small print. One slip makes it another."""
    sure_digit: float = 0.7
    least_digit: float = 10
    """The chance that each digit must have for a number to count for an object, and its line's height in pixels."""
    agreeing_views: float = 0.4
    """Amid artwork, a word must be read only if teaching read it this often, as a share of the word it read most."""
    plain_views: float = 0.25
    """A thing is plain if this share of the views of its front are. One view may have missed the artwork."""
    prominent: float = 0.5
    prominent_number: float = 0.3
    """Of the largest print on the same side of the thing: the size from which a word is prominent, and from which a
    dose or a short line next to the name is."""
    least_print: float = 5
    print_edges: float = 0.018
    artwork_edges: float = 0.085
    """A side is plain if its lines together are this many times as long as they are high, their edges cover this share
    of it, and other edges cover at most this share of the rest. Drawn packs have 0.03, and real cartons over 0.1."""
    sparse: tuple[int, float] = (3, 0.05)
    """It is also plain with this many lines, however small, if other edges cover at most this share."""
    few_letters: int = Field(default=8, ge=1)
    """Fewer letters than this say little, whether they are strange or agree."""
    astray: float = 1.0
    moved: float = 0.6
    unmoved: float = 0.2
    """In heights of its line: how far out of place a word still agrees, has surely moved, and surely has not."""
    other_size: float = 1.6
    """A word replaces another only if their heights are within this ratio."""
    printed: float = 0.035
    """The share of its front that print covers on a pack, and not on a mouse with its maker's name."""
    kin: tuple[float, float] = (0.3, 0.5)
    """The verifier's cosine at which two objects that share a prominent word are not at all kin, and wholly."""
    surely_kin: float = 0.7
    """The same cosine, from which they are kin even if no word that they share was read."""
    look_alike: tuple[float, float] = (0.6, 0.75)
    """The backbone's cosine at which two kin don't look alike at all, and wholly."""
    worth_reading: float = 0.35
    most_labels: int = Field(default=16, ge=1)
    """A thing is compared with the labels of the objects that have this cosine with it, and of this many at most."""
    aligning: int = 12
    """Matching keypoints from which their map is trusted to place a label's words."""
    twins: float = 0.76
    """The cosine from which two objects that share a prominent word, and differ in another, are twins."""
    lasting: int = Field(default=3, ge=1)
    """A track stays confirmed by its label for this many checks, counting the one that read it."""


class Verification(Section):
    shortlist: int = Field(default=4, ge=1)
    """Objects that each get to say which cells of a crop are the thing. The best fit is used for all."""
    edge: float = 0.55
    edge_sharpness: float = 14.0
    """A cell is on the thing from this share of the peak, and the change from off to on is this steep."""
    box_level: float = 0.6
    core_level: float = 0.8
    """Of the peak, where the box ends, and where its core does."""
    small_core: float = 0.5
    """A check also tries a crop of the core, if that has less than this share of the box's area. 0 switches it off."""
    core_margin: float = 0.1
    """How far that crop reaches beyond the core on each side, as a share of it."""
    least_side: int = 40
    """In pixels, of what is looked at. A smaller piece of anything is a blur that could be any plain object."""
    well_framed: float = 0.7
    """The overlap (IoU) of a crop's box with the thing in it, under which a closer look may be better."""
    wider: tuple[float, ...] = (0.15,)
    """A check also tries crops that reach this much further on each side, since a look may hold only a part."""
    turn_penalty: float = 0.03
    """What a cosine loses if the thing or its crop is turned. Things mostly stand as they were taught."""
    unturned_penalty: float = 0.02
    """What it loses besides in a check, if the thing is not upright in the crop."""
    surely_upright: float = 0.8
    """A check tries turned crops unless the thing has this cosine as it stands. -1 switches them off."""
    damping: float = Field(default=2.0, ge=0)
    """How strongly the whitening damps what the user's objects share. 0 switches it off."""
    focus: tuple[float, float] = (0.2, 0.42)
    """The `QueryImage.focus` of a picture that is wholly blurred, and of one that is sharp."""
    blur_sizes: tuple[float, float] = (0.25, 0.55)
    blur_on_large: float = 0.3
    """A smear hides less of a larger thing. As the share of the picture that a thing spans goes from the one size to
    the other, what the blur counts for falls from 1 to this."""
    detail: tuple[float, float] = (96, 240)
    """Between these sizes in pixels, a smaller thing is allowed lower cosines."""
    worth_a_check: float = 0.42
    """The cosine of a look from which its track is checked. On every set, nine right tracks in ten are well over it."""
    worth_a_check_if_tentative: float = 0.52
    """The same for a track that only the finer search found. That finds many small patches of the right colour."""
    outshone: float = 0.1
    """A track is not checked if another that leads to the same object has a cosine this much higher."""
    better_look: float = 0.04
    """A track in doubt is checked again once a look has a cosine this much higher than the last checked one."""
    check_again: int = Field(default=45, ge=1)
    """Frames after which any track is checked again. One that is `possible` is checked whenever no other needs it."""
    confusable: float = 0.76
    """The cosine between prototypes from which their owner is warned. Two cartons of one make are over it."""


class Decision(Section):
    best_looks: int = Field(default=3, ge=1)
    """A track's evidence for an object is the mean of this many of its best looks, with its best check."""
    stray: float = Field(default=0.1, ge=0)
    """A look or a check is left out if its cosine with the track's object is this far under the best."""
    outdated: float = 0.2
    """A track counts as unchecked once a look has a cosine this much higher than any of its checks had."""
    rival_floors: tuple[float, float, float] = (0.5, 0.2, 0)
    """The `cosine`, `verifier_whitened` and `print` under which another object is no rival."""
    least_rival: float = 0.25
    """An object with a lower `cosine` is no rival at all. If its keypoints match, it lies beside the thing."""
    rivalry: float = Field(default=2.0, ge=1)
    """How much the odds of another object at the same place count against one. From 1 up, only one can pass a half."""
    most_odds: float = Field(default=14, gt=1)
    """No evidence gives more, so that two objects that both fit a thing very well are level."""
    crowd: tuple[float, float] = (0.35, 0.5)
    """The cosine of a pack with another thing in the picture, at which that is not at all its kin, and wholly."""
    close_up: tuple[float, float] = (0.25, 0.4)
    like_a_pack: tuple[float, float] = (0.3, 0.4)
    """The share of the picture that a thing spans, and its cosine with a pack, between which the picture becomes a
    close-up of such a pack."""
    kin_floor: float = Field(default=0.11, ge=0, lt=0.5)
    """What is left of a pack's confidence if it fails the test among its kin. It can still be possible."""
    telling_words: float = 0.75
    """The `words` from which a label that agrees spares a pack that test."""
    part_rivalry: float = Field(default=2, ge=0)
    """The odds against a thing that lies inside the box of a named one, and so may be only a part of it."""
    smallest: float = Field(default=-0.63, le=0)
    """A lower `size` is forgiven no more than this one, of 128 pixels. The fit would forgive more, but its small things
    are rich in detail, and any small patch of a room is like some plain object."""
    steadiness: float = Field(default=2, ge=1)
    """A track's odds of being the object that it is already named as are multiplied by this, so that a name near the
    threshold doesn't come and go. 1 switches it off."""
    possible: float = Field(default=0.09, gt=0)
    """The confidence from which an object is possible. It is present over a half."""
    placed: tuple[float, float] = (0.004, 4)
    """A correction without a box is placed where the object's odds are over the first, and the second times those of
    any other place."""
    near: float = 0.4
    """A possible thing that spans less of the picture needs the camera closer."""


class Scale(Section):
    area: float = Field(gt=0, le=4)
    """Of the square of the checkpoint's `input_size`."""
    box_level: float
    """Of its peak, where a box ends: tight in a fine search, to part neighbours, and loose in a coarse one."""


class Budget(Section):
    """The work that one picture gets."""

    scales: tuple[Scale, ...] = Field(min_length=1)
    search_every: int = Field(ge=1)
    """Frames."""
    window: float = Field(default=1, gt=0.5, le=1)
    """The frame after each search has one corner searched more finely. It spans this share. 1 switches that off."""
    proposals: int = Field(ge=1)
    """Peaks that are tried. Objects that are alike peak in the same places, so many give no new box."""
    least_peak: float
    """A lower peak is proposed only if it is the best of all. A stream's few looks are wasted on weak ones."""
    tracks: int = Field(ge=1)
    looks: tuple[int, int]
    """On a frame that is searched, and on one that isn't."""
    closer_looks: int = Field(ge=0)
    """Of the best tracks, how many are looked at again in the same picture if their box has changed."""
    checks: int = Field(ge=0)
    """Under way at once."""
    benefit_of_doubt: float
    """How far the best track may fall short of `worth_a_check`, and still get one."""
    delay: int = Field(ge=0)
    """Frames from the start of a check until its result is used."""
    keypoints: int = Field(ge=0)
    """Taught keypoints that a check matches against, likeliest objects first."""


PHOTO = Budget(
    scales=(Scale(area=1.5, box_level=0.7), Scale(area=0.2, box_level=0.58)),
    search_every=1,
    proposals=96,
    least_peak=0.25,
    tracks=16,
    looks=(16, 0),
    closer_looks=4,
    checks=10,
    benefit_of_doubt=0.1,
    delay=0,
    keypoints=18_000,
)
STREAM = Budget(
    scales=(Scale(area=4 / 7, box_level=0.7),),
    search_every=3,
    window=0.6,
    proposals=16,
    least_peak=0.38,
    tracks=12,
    looks=(2, 3),
    closer_looks=0,
    checks=1,
    benefit_of_doubt=0,
    delay=5,
    keypoints=7_200,
)

Weights = dict[str, float]
"""Of a logistic test: its bias, and a weight for each kind of evidence that it uses."""


class Calibrators(Section):
    looked: Weights
    """For a track that has only been looked at."""
    checked: Weights
    kin: Weights
    """The further test that a pack has to pass among its kin."""
