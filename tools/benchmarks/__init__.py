"""The measurements in docs/measurements. `tools/dev bench --help` lists them."""
