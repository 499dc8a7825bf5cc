"""Failures that a user can act on. The command line prints them without a traceback."""


class EgolinkError(Exception):
    """Something failed. The message names the place, the cause and the way out."""

    exit_status = 1


class InputError(EgolinkError):
    """A file, query, rule or option is at fault."""

    exit_status = 2
