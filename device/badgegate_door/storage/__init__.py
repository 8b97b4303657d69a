"""What a door keeps on its disk, and what it exchanges with a USB stick."""
