"""Speed and memory against the peers, each pair timed in one run. Run `python -m benchmarks`."""
