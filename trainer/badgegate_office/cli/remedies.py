"""What to type after an error. Operations name no command, since a terminal is not their only caller."""

from badgegate.errors import BadgegateError, ErrorCode

_REMEDIES = {
    ErrorCode.NOT_A_SITE: "Make one with `badgegate init`.",
    ErrorCode.UNFINISHED_SITE: "Delete that folder, and run `badgegate init` again.",
    ErrorCode.UNFINISHED_RESTORE: "To finish, fix that and run `badgegate export`.",
    ErrorCode.NO_SUCH_HOLDER: "`badgegate list` shows everyone.",
    ErrorCode.NO_SUCH_KEY: "`badgegate keys` lists them.",
    ErrorCode.ID_IN_USE: "To give the id to someone new and revoke that card, use `badgegate issue --replace`.",
    ErrorCode.UNKNOWN_COLUMN: (
        "Say once what a heading means, as in --column 'Pupil ref=id', 'Gone=leaves' or 'Review=ignore'."
    ),
    ErrorCode.NO_PHOTO: "Name a file after the id or the person, and give its folder with --photos.",
    ErrorCode.DOOR_EXISTS: "For a new unit in its place, add --replace.",
    ErrorCode.CARD_EXPIRED: "Give a new date with --expires.",
    ErrorCode.CARD_NOT_WORKING: "`badgegate reissue` makes a new card.",
    ErrorCode.CARD_UNRECORDED: "`badgegate reissue` or `badgegate revoke` settles it.",
    ErrorCode.CARD_FILE_DAMAGED: "`badgegate redraw` writes it again.",
    ErrorCode.HOLDER_SUSPENDED: "`badgegate resume` ends the suspension.",
    ErrorCode.VISITORS_ONLY: "Only `badgegate visitor` makes such a card.",
    ErrorCode.NO_CARDS: "`badgegate issue` makes cards.",
    ErrorCode.NEEDS_FACE_DETECTOR: "`badgegate face-detector` fetches a detector that finds more faces.",
    ErrorCode.DOWNLOAD_FAILED: "Try again, or download it on another computer and name the file with --from.",
    ErrorCode.FEW_CAPTURES: "`badgegate-doctor record` makes captures.",
    ErrorCode.DOUBTFUL_CLOCK: "Set the clock, or if it is right, say so with `badgegate clock`.",
    ErrorCode.NOT_PUBLISHED: "Fix that, and run the command again or `badgegate export`.",
    ErrorCode.HOLDER_HAS_LEFT: "If they have come back, add --returning.",
    ErrorCode.JUST_RESTORED: (
        "Update another door first. If there is none, revoke those people again, and then add --anyway."
    ),
    ErrorCode.DOOR_IN_POLICY: "Take it out of policy.toml, and run `badgegate policy` first.",
    ErrorCode.POLICY_OUTDATED: "Make your edit again in what `badgegate policy --in-force` prints, or add --anyway.",
    ErrorCode.NOT_REMOTE: "It needs `badgegate mqtt`, and `remote = true` in its [[door]] table.",
    ErrorCode.BAD_HOST: "A port goes in --port.",
}


def describe(error: BadgegateError) -> str:
    """Return the error's message, followed by the command that fixes it if there is one."""
    return f"{str(error).removesuffix('.')}. {_REMEDIES[error.code]}" if error.code in _REMEDIES else str(error)
