"""Benchmarks. `./build.sh bench --help` lists them."""
