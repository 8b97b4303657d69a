"""What a door knows beyond its bundle, for commands that look on without running it."""

from badgegate.policy import Situation
from badgegate_door.hardware.clock import Clock
from badgegate_door.storage.state import recall
from badgegate_host.folder import DoorFolder


def situation_of(folder: DoorFolder) -> Situation:
    return Situation(clock_trusted=Clock(folder).source() is not None, cutoffs=recall(folder).cutoffs)
