"""Exceptions for unusable input."""

import sys


class InputError(ValueError):
    """A file or value cannot be used. The message names the cause and what to do about it."""


class CaptureError(InputError):
    """One person's photos cannot be measured. Their row fails with `code`; the batch continues."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def build_missing_extra_error(extra: str, package: str | None) -> InputError:
    """Build the error for a missing optional `package`, with the command to install `extra`."""
    # This interpreter has the package installed, so its pip can add the extra without a clone.
    command = f'{sys.executable} -m pip install "anthropometry[{extra}]"'
    return InputError(f"This needs {package}. To install it, run: {command}")
