"""The console: pages and a JSON API over the same operations as the commands."""
