"""This package repeats the experiments of the two papers behind the hash. docs/measurements/papers.md has results.

The thesis: K. Senel, A Learning Framework for Robust Hashing of Face Images, Bogazici University, 2010.
The letter: Y. Li and H. Luo, Approximate Nearest Neighbor Based Feature Quantization Algorithm for Robust Hashing,
IEICE Transactions, 2012.
"""
