"""One module for each experiment. Its `run` takes a `Runner` and its own options, and returns a `Result`."""
