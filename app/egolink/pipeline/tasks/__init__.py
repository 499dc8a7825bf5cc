"""One module for each value of `target.task`."""
