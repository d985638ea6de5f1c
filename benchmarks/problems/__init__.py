"""Problems and data that several benchmarks share."""
