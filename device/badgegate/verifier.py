"""The verifier, which takes one frame through every stage to a verdict.

The stages are scan, credential, policy, locate, quality, hash and compare.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from badgegate.access import AccessRules
from badgegate.arrays import Colour, Floats, Grey
from badgegate.errors import BundleError, FormatError, SignatureError
from badgegate.faults import Fault
from badgegate.formats import credential
from badgegate.formats.bundle import Bundle, open_bundle
from badgegate.formats.credential import Claims
from badgegate.formats.doorkey import DoorKey
from badgegate.hashing.align import best_match
from badgegate.hashing.hasher import Hasher, hasher_for
from badgegate.policy import Situation
from badgegate.reasons import HINTS, Reason
from badgegate.vision import portrait, quality
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import LAYOUTS
from badgegate.vision.locate import Placement
from badgegate.vision.pixels import check_frame
from badgegate.vision.quality import Quality
from badgegate.vision.scan import Code, find_codes

THRESHOLD = 1.0
"""Distances are given as a share of the limit that is signed into the card."""

SURE = THRESHOLD / 2
"""Up to this, one frame is enough. Past it, a poor picture is refused whether it matches or not.

Were only mismatches set aside as poor, a door would average just a forgery's luckiest frames.
"""

_ORDINARY = Situation()


class Verdict(Struct, frozen=True):
    """A verdict is the answer for one frame, with the measurements of each stage that was reached."""

    reason: Reason
    code: Code | None = None
    claims: Claims | None = None
    """These are set only if the signature is valid."""
    placement: Placement | None = None
    crop: Crop | None = None
    quality: Quality | None = None
    fault: Fault | None = None
    vector: Floats | None = None
    zones: dict[str, float] = {}
    """This is the distance of each zone that was judged."""
    doubt: float = 0
    """A genuine card might seem this far past the limit in this picture. Within that, a refusal is a poor image."""

    @property
    def granted(self) -> bool:
        return self.reason is Reason.OK

    @property
    def distance(self) -> float | None:
        """Return the distance of the zone that matches worst."""
        return max(self.zones.values(), default=None)

    @property
    def in_colour(self) -> bool:
        """Return whether the portrait's colour was checked.

        It is not checked in a grey picture, or under a model of release 0.1.0.
        """
        return "colour" in self.zones

    @property
    def threshold(self) -> float:
        return THRESHOLD

    @property
    def hint(self) -> str:
        return self.fault.message if self.fault else HINTS[self.reason]


class Verifier:
    """A verifier judges frames by one door's rules. It keeps no state from one frame to the next."""

    def __init__(self, rules: AccessRules | Bundle) -> None:
        self.rules = rules if isinstance(rules, AccessRules) else AccessRules(rules)
        self.bundle = self.rules.bundle
        self.hashers: dict[int, Hasher] = {}
        self.problems = [
            f"model {number} is of an unknown kind; upgrade Badgegate" for number in self.bundle.unknown_models
        ]
        """These describe the parts of the bundle that cannot be used here. Each refuses only the cards that need it."""
        for number, model in self.rules.models.items():
            try:
                (hasher := hasher_for(model)).check_known_answer()
                self.hashers[number] = hasher
            except BundleError as error:
                self.problems.append(f"model {number} cannot be used: {error}")
        if self.rules.has_unknown_rule:
            self.problems.append(HINTS[Reason.UNKNOWN_RULE])
        for name in {policy.timezone for policy in self.rules.policies if not policy.zone}:
            self.problems.append(f"the time zone {name} is unknown here; update tzdata")

    @classmethod
    def open(cls, bundle: bytes, key: bytes) -> Self:
        """Make a verifier from the contents of a door's bundle.cbor and door.key."""
        return cls(open_bundle(bundle, DoorKey.decode(key)))

    def verify(
        self, frame: Grey | Colour, now: float, situation: Situation = _ORDINARY, colour_camera: bool = False
    ) -> Verdict:
        """Judge one frame at the Unix time `now`.

        An RGB frame without any colour is judged as a grey one, unless it is known to come from a `colour_camera`.
        """
        check_frame(frame)
        codes = find_codes(frame, credential.PREFIX)
        cards = [code for code in codes if code.text.startswith(credential.PREFIX)]
        if not cards:
            return Verdict(Reason.FOREIGN_CODE, codes[0]) if codes else Verdict(Reason.NO_CARD)
        if len(cards) > 1:
            return Verdict(Reason.SEVERAL_CARDS)
        try:
            claims = credential.read_code(cards[0].text, self.rules.keys)
        except (FormatError, SignatureError):
            return Verdict(Reason.BAD_SIGNATURE, cards[0])
        verdict = Verdict(self.rules.decide(claims, now, situation).reason, cards[0], claims)
        if not verdict.granted:
            return verdict
        hasher = self.hashers.get(claims.model)
        if hasher is None or claims.layout not in LAYOUTS or not hasher.quantizer.fits(claims):
            return replace(verdict, reason=Reason.UNKNOWN_MODEL)
        return self._verify_portrait(frame, verdict, hasher, colour_camera)

    def _verify_portrait(self, frame: Grey | Colour, verdict: Verdict, hasher: Hasher, colour_camera: bool) -> Verdict:
        assert verdict.code and verdict.claims
        corners, layout = verdict.code.corners, LAYOUTS[verdict.claims.layout]
        found = portrait.cut_out(frame, corners, layout, colour_camera)
        verdict = replace(verdict, placement=found.placement, crop=found.crop, quality=found.quality, fault=found.fault)
        if not verdict.fault:
            verdict = self.judge(verdict)
        if verdict.fault in (Fault.NO_KEYLINE, Fault.BLURRED) or (verdict.distance or 0) > SURE:
            fault, doubt = portrait.look_closer(frame, corners, layout, found)
            verdict = replace(verdict, fault=fault, doubt=doubt)
        if verdict.reason is Reason.PHOTO_MISMATCH and not verdict.fault:
            verdict = replace(verdict, fault=_fault_behind_mismatch(verdict, hasher))
        if verdict.fault:
            return replace(verdict, reason=Reason.POOR_IMAGE, vector=None, zones={})
        return _with_reason(verdict)

    def judge(self, verdict: Verdict) -> Verdict:
        """Hash the crop of `verdict`, and compare it with the card's hash."""
        assert verdict.claims is not None and verdict.crop is not None
        hasher = self.hashers[verdict.claims.model]
        return _with_distances(verdict, hasher, *best_match(verdict.crop, hasher, verdict.claims))

    def compare(self, verdict: Verdict, vectors: Sequence[Floats]) -> Verdict:
        """Judge the card of `verdict` on the mean of the vectors from one or more frames."""
        assert verdict.claims is not None
        hasher = self.hashers[verdict.claims.model]
        vector = hasher.mean(np.array(vectors))
        return _with_distances(verdict, hasher, vector, hasher.quantizer.distances(vector, verdict.claims))


def _with_distances(verdict: Verdict, hasher: Hasher, vector: Floats, distances: Floats) -> Verdict:
    assert verdict.crop is not None
    measured = zip(hasher.model.recipe.zones, distances.tolist(), hasher.zones_seen(verdict.crop), strict=True)
    zones = {zone.name: distance for zone, distance, seen in measured if seen}
    return _with_reason(replace(verdict, vector=vector, zones=zones))


def _with_reason(verdict: Verdict) -> Verdict:
    if all(distance <= THRESHOLD for distance in verdict.zones.values()):
        return replace(verdict, reason=Reason.OK, fault=None)
    if max(verdict.zones.values()) <= THRESHOLD + verdict.doubt:
        return replace(verdict, reason=Reason.POOR_IMAGE, fault=Fault.UNSURE)
    return replace(verdict, reason=Reason.PHOTO_MISMATCH, fault=None)


def _fault_behind_mismatch(verdict: Verdict, hasher: Hasher) -> Fault | None:
    """Return a fault of the picture that would make a genuine portrait mismatch as this one does."""
    assert verdict.crop
    detail = (zone.name for zone, wanted in zip(hasher.model.recipe.zones, hasher.of_detail, strict=True) if wanted)
    only_tone = all(verdict.zones[name] <= THRESHOLD for name in detail)
    return Fault.GLARE if only_tone and quality.is_burnt_out(verdict.crop) else None
