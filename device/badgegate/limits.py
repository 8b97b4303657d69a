"""The largest inputs that are accepted, each well above real use."""

CODE_CHARACTERS = 400
KEY_FILE_BYTES = 1024
BUNDLE_BYTES = 16 * 2**20
PACKET_BYTES = BUNDLE_BYTES + 2**20
REPORT_BYTES = 64 * 2**20
BACKUP_BYTES = 256 * 2**30
CONFIG_BYTES = 2**20
CONFIG_KEY_PARTS = 16
CONFIG_DOTS = 20_000
IMAGE_BYTES = 1024 * 2**20
IMAGE_PIXELS = 210_000_000
IMAGE_SIDE = 32_000
"""OpenCV cannot warp a picture with a side of 32,767 pixels."""
NAME_CHARACTERS = 120
CBOR_DEPTH = 8
FIRST_YEAR, LAST_YEAR = 1971, 2100
"""A card carries its times as 32 bits of Unix seconds, which these years fit in any time zone."""
