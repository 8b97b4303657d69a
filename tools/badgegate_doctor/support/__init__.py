"""The archive that is sent to whoever supports the site."""
