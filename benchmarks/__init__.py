"""Each module measures one thing beside its peers: python -m benchmarks.speed.markov."""
