"""A module for each value of `target.task` whose `egolink explain` is not a proof. Each has an `explain`."""
