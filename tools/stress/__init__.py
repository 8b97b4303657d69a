"""Long runs that kill or fuzz the product. `tools/dev stress --help` lists them."""
