"""The door's decisions. Nothing here touches hardware, a file or a clock."""
