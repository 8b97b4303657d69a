"""Li and Luo (2012) quantize features as approximate nearest neighbours (ANN)."""
