"""What a door knows beyond its bundle, for commands that judge a picture without running the door."""

from badgegate.policy import Situation
from badgegate.verifier import Verifier
from badgegate_door.hardware.clock import Clock
from badgegate_door.storage.bundles import load_rules
from badgegate_door.storage.state import recall
from badgegate_host.folder import DoorFolder


def verifier_and_situation(folder: DoorFolder) -> tuple[Verifier, Situation]:
    """Return what a door that started now would judge by. Raises BundleError if it would have no usable bundle."""
    state = recall(folder)
    situation = Situation(Clock(folder).source() is not None, cutoffs=state.cutoffs, earliest=state.time)
    return Verifier(load_rules(folder, state.held)), situation
