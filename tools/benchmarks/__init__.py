"""These benchmarks make the figures in docs/measurements. `tools/dev bench --help` lists them."""
