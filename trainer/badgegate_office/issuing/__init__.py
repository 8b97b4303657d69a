"""The steps from a request to a card: plan it, render it on any core, record it, and write its files.

The record comes before the files, so no card can be printed that the registry does not know.
"""
