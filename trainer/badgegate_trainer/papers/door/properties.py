"""This tests the printed codes for the thesis's three properties: randomisation, independence and robustness."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from scipy import stats

from badgegate.arrays import Indices
from badgegate.hashing.hasher import hasher_for
from badgegate.verifier import THRESHOLD
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.findings import Claim, Figure, Outcome, Plot, Section, Table, series
from badgegate_trainer.evaluation.rates import rate
from badgegate_trainer.papers.door.cards import FALSE_REJECTS, GENUINE_PRINTS, Card
from badgegate_trainer.papers.letter.quantizers import hamming

_CHANCE = 0.001
"""A test of uniformity fails under this p."""


def properties(cards: Sequence[Card], refused: int, signer: CardSigner) -> Section:
    """Report on the three properties. `refused` counts the portraits that got no card."""
    hasher, first = hasher_for(signer.trained.model), cards[0]
    quantize, width, length = hasher.quantizer.quantize, hasher.model.recipe.bits, len(first.centre)
    hashes = {
        "the cards": [card.claims.hash for card in cards],
        "one portrait on every card": [
            quantize(first.centre, replace(first.claims, holder=n)) for n in range(len(cards))
        ],
    }
    bits = {name: _unpacked(each, length * width) for name, each in hashes.items()}
    uniformity = {name: _uniformity(each, width) for name, each in bits.items()}
    apart = {
        name: np.concatenate([hamming(each[n], each[:n]) for n in range(len(each))]) for name, each in bits.items()
    }
    printed, deviation = list(bits), 0.5 / np.sqrt(length * width)
    error = deviation / np.sqrt(len(apart[printed[0]]))
    rejected = rate([card.judged[:GENUINE_PRINTS] > THRESHOLD for card in cards])
    rows: dict[str, dict[str, float | str]] = {
        name: {
            "Share of ones": float(bits[name].mean()),
            "Uniformity, p": uniformity[name],
            "Mean NHD": float(apart[name].mean()),
            "Its deviation": float(apart[name].std()),
        }
        for name in bits
    }
    differing = np.arange(round(0.35 * length * width), round(0.65 * length * width))
    counts = {
        name: np.bincount(np.rint(each * length * width).astype(int), minlength=length * width)
        for name, each in apart.items()
    }
    lines = [series(name, differing, counts[name][differing] / len(apart[name]), "filled") for name in bits]
    lines.append(series("fair coins", differing, stats.binom.pmf(differing, length * width, 0.5)))
    return Section(
        "The three properties, on the codes that are printed",
        f"{len(cards):,} cards are issued ({refused} more portraits were refused), each with a hash of "
        f"{length * width} bits. Uniformity is a chi-squared test over the cells of every direction. Independent codes "
        f"differ as fair coins do: by 0.5, with a deviation of {deviation:.4f}. The thesis gives no bound on the share "
        f"of misses; {FALSE_REJECTS:.0%} of single crops in normal conditions is taken.",
        [
            Claim(
                "Thesis 2.1",
                "Randomisation: the code of any image is uniform.",
                f"p = {uniformity[printed[0]]:.2f} over the cards, {uniformity[printed[1]]:.2f} for one portrait.",
                Outcome.of(uniformity[name] > _CHANCE for name in printed),
            ),
            Claim(
                "Thesis 2.1",
                "Pairwise independence: the codes of two images are independent.",
                f"They differ in {apart[printed[0]].mean():.4f} of their bits, with a deviation of "
                f"{apart[printed[0]].std():.4f}; fair coins give {deviation:.4f}.",
                Outcome.of(np.abs([apart[printed[0]].mean() - 0.5, apart[printed[0]].std() - deviation]) < 4 * error),
            ),
            Claim(
                "Thesis 2.1",
                "Robustness: a print stays within the threshold.",
                f"Single crops over the limit: {rejected}.",
                Outcome.of([rejected.share < FALSE_REJECTS]),
            ),
        ],
        [Table("The codes", "Codes of", rows, ".4f")],
        [Figure("Pairs of codes", [Plot("Bits that differ", "Bits", "Share of pairs", lines)])],
    )


def _unpacked(hashes: Sequence[bytes], count: int) -> Indices:
    return np.array([np.unpackbits(np.frombuffer(each, np.uint8), count=count) for each in hashes], np.intp)


def _uniformity(bits: Indices, width: int) -> float:
    """Return the p of a chi-squared test that every direction falls in each of its cells equally often."""
    cells = bits.reshape(len(bits), -1, width) @ 2 ** np.arange(width)
    counts = (cells[..., None] == np.arange(2**width)).sum(axis=0)
    return float(stats.chisquare(counts.ravel(), ddof=len(counts) - 1).pvalue)
