"""Senel (2010): NMF-NMF, followed by a learnt projection."""
