"""What egolink.toml may say for each value of `target.task`. Each module has a `Settings`."""
