"""Explaining the verdict on one picture, stage by stage. Every measurement is the library's."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo

from badgegate.arrays import Colour, Grey
from badgegate.caveats import Caveat, caveat_of
from badgegate.faults import Fault
from badgegate.policy import Situation
from badgegate.reasons import Reason
from badgegate.verifier import THRESHOLD, Verdict, Verifier
from badgegate.vision import optics, quality
from badgegate.vision.diagnosis import LEAST_PRINT_SCALE, Diagnosis, diagnose
from badgegate_doctor.camera.mismatch import Mismatch, mismatch_of

_GREY = "The picture is grey, as from a monochrome camera, so the portrait's colour was not checked."
_MAY_BE_CHANGED = "The photo may also have been changed, so compare it with the portrait in the office."
_PAST_POLICY = (Reason.OK, Reason.UNKNOWN_MODEL, Reason.POOR_IMAGE, Reason.PHOTO_MISMATCH)


@dataclass(frozen=True)
class Examination:
    """This is all that was found out about one picture."""

    verdict: Verdict
    diagnosis: Diagnosis
    mismatch: Mismatch | None
    caveat: Caveat | None

    @property
    def cause(self) -> str:
        if self.mismatch:
            return self.mismatch.cause
        if fault := self.diagnosis.fault:
            return fault.title_text
        return "granted" if self.verdict.granted else self.verdict.reason.replace("-", " ")

    @property
    def sentence(self) -> str:
        problem = self.mismatch or self.diagnosis.fault
        advice = problem.advice if problem else self.verdict.hint or "this card opens the door"
        sentences = [f"{self.cause.capitalize()}: {advice}."]
        if problem is Fault.UNSURE:
            sentences.append(_MAY_BE_CHANGED)
        if self.caveat:
            sentences.append(_GREY)
        return " ".join(sentences)


@dataclass(frozen=True)
class Stage:
    """A stage is one line of an explanation."""

    name: str
    measured: str
    limit: str = ""
    passed: bool = True


def examine(
    verifier: Verifier, frame: Grey | Colour, now: float, situation: Situation, focus_cm: float | None
) -> Examination:
    verdict = verifier.verify(frame, now, situation)
    diagnosis = diagnose(frame, verdict, focus_cm)
    return Examination(verdict, diagnosis, mismatch_of(verdict, verifier), caveat_of(verdict, verifier))


def stages(found: Examination, zone: tzinfo, now: float) -> Iterator[Stage]:
    """Yield each stage that the verifier reached."""
    yield from _code(found)
    yield from _credential(found.verdict, zone, now)
    yield from _portrait(found)


def _code(found: Examination) -> Iterator[Stage]:
    verdict, focus = found.verdict, found.diagnosis.focus
    if verdict.code:
        yield Stage("code", "read")
    elif verdict.reason is Reason.SEVERAL_CARDS:
        yield Stage("code", "several", "one", passed=False)
    else:
        seen = focus or found.diagnosis.fault is Fault.CUT_OFF
        yield Stage("code", "seen, but not read" if seen else "none seen", passed=False)
    if focus:
        yield _at_least("pixels per module", focus.module_pixels, quality.LEAST_MODULE_PIXELS)
        yield _at_least("paper's grey level", round(focus.paper), optics.AMPLE_PAPER)
        yield _at_least("sharpness", focus.sharpness, optics.LEAST_SHARPNESS)
        yield _at_most("streaking", focus.streak, optics.MOST_STREAK)
    if scale := found.diagnosis.print_scale:
        yield _at_least("printed size", scale, LEAST_PRINT_SCALE)


def _credential(verdict: Verdict, zone: tzinfo, now: float) -> Iterator[Stage]:
    if claims := verdict.claims:
        yield Stage("signature", f"key {claims.key}, holder {claims.holder}")
        allowed, moment = verdict.reason in _PAST_POLICY, f"{datetime.fromtimestamp(now, zone):%a %Y-%m-%d %H:%M}"
        expiry = f"expires {datetime.fromtimestamp(claims.expires, zone):%Y-%m-%d %H:%M}"
        yield Stage("policy", f"{'allowed' if allowed else verdict.reason}, {moment}", expiry, allowed)
        if allowed:
            yield Stage("model", str(claims.model), passed=verdict.reason is not Reason.UNKNOWN_MODEL)
    elif verdict.code:
        yield Stage("signature", verdict.reason, passed=False)


def _portrait(found: Examination) -> Iterator[Stage]:
    verdict, glare = found.verdict, found.diagnosis.glare
    if verdict.quality:
        yield _at_least("keyline's depth", verdict.quality.depth, quality.LEAST_DEPTH)
        yield _at_most("face burnt out", verdict.quality.clipped, quality.MOST_CLIPPED)
    elif verdict.fault:
        yield Stage("portrait", "cut off" if verdict.fault is Fault.CUT_OFF else "not found", passed=False)
    if glare:
        yield _at_most("shine on the face", glare.shine, optics.MOST_SHINE)
        yield _at_most("veil of glare", glare.veil, optics.MOST_VEIL)
    for name, distance in verdict.zones.items():
        yield _at_most(f"distance, {name}", distance, THRESHOLD)
    if found.caveat:
        yield Stage("colour", "not checked in a grey picture", "a colour camera", passed=False)


def _at_least(name: str, value: float, limit: float) -> Stage:
    return Stage(name, f"{round(value, 2):g}", f"at least {limit:g}", value >= limit)


def _at_most(name: str, value: float, limit: float) -> Stage:
    return Stage(name, f"{round(value, 2):g}", f"at most {limit:g}", value <= limit)
