"""A staff list in a spreadsheet: reading it, and bringing the cards into line with it."""
