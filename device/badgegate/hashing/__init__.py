"""The robust hash of a portrait: zones, NMF-NMF, the OPCA projection and the LSH quantizer."""
