"""This compares our hash with the peers, on one frame and at equal false rejects."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from badgegate.arrays import Floats
from badgegate.vision.crop import Crop
from badgegate_trainer.evaluation.rates import Rate, error_curve, rate, threshold_rejecting
from badgegate_trainer.evaluation.trials import prints
from badgegate_trainer.simulate.conditions import NORMAL
from benchmarks.hashes import peers
from benchmarks.hashes.forged import Results
from benchmarks.people import portrait

FALSE_REJECTS = 0.01
_PLOTTED = ("face swap", "morph", "eyes")


def contenders(results: Results, kind: str) -> dict[str, tuple[Floats, Floats]]:
    """Return our genuine and forged distances, and each peer's on the zone where it stops most of these forgeries."""
    found = {"Badgegate": (results["ours", "genuine"], results["ours", kind])}
    for number, name in enumerate(peers.HASHES):
        by_zone = {
            zone: (results["peers", "genuine"][..., number, index], results["peers", kind][..., number, index])
            for index, zone in enumerate(peers.ZONES)
        }
        best = min(by_zone, key=lambda zone: accepted(*by_zone[zone]).count)
        found[f"{name}, {best}"] = by_zone[best]
    return found


def accepted(genuine: Floats, forged: Floats) -> Rate:
    return rate(forged <= threshold_rejecting(genuine, FALSE_REJECTS))


def plot(results: Results, path: Path) -> None:
    figure = Figure((11, 3.8), layout="constrained")
    for axes, kind in zip(figure.subplots(1, len(_PLOTTED), sharey=True), _PLOTTED, strict=True):
        for name, (genuine, forged) in contenders(results, kind).items():
            false_rejects, false_accepts = error_curve(genuine, forged)
            axes.step(
                100 * np.maximum(false_rejects, 1e-5), 100 * false_accepts, where="post", label=name, clip_on=True
            )
        axes.axvline(100 * FALSE_REJECTS, color="grey", linestyle=":")
        axes.set_yscale("symlog", linthresh=0.1, linscale=0.4)
        axes.set(title=kind.capitalize(), xscale="log", xlim=(0.03, 30), ylim=(-0.02, 110))
        axes.set_xlabel("False rejects (%)")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.legend(fontsize="small")
    figure.axes[0].set_ylabel("Forged frames accepted (%)")
    figure.savefig(path, dpi=110)


def peer_limits(paths: list[Path], false_rejects: float) -> dict[str, Floats]:
    """Return the Hamming limits of each peer's zones, under which it refuses this share of normal frames in all."""
    rng = np.random.default_rng(7)
    distances = np.array(
        [
            peers.hamming(reference, crop)
            for face in map(portrait, paths)
            for reference in [peers.fingerprint(Crop.of(face))]
            for crop in prints(face, NORMAL, rng, 20)
        ]
    )
    return dict(zip(peers.HASHES, np.quantile(distances, 1 - false_rejects / len(peers.ZONES), axis=0), strict=True))
