"""Checks that need a whole operating system, and the stand-ins that they run on."""
