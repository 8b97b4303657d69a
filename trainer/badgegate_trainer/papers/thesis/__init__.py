"""Senel (2010) hashes a face by NMF-NMF, followed by a learnt projection."""
