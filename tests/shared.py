"""Things that tests need from outside the repository. Outside CI, a missing one skips the test."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("TIEOUT_TEST_DATA", Path(__file__).resolve().parents[2] / "shared"))


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(path):
    """A sample file or a vendor's contract, read in place."""
    if not (SHARED / path).exists():
        missing(f"the test data {path} is absent; set TIEOUT_TEST_DATA to the folder that holds it")
    return SHARED / path


def program(*names):
    """The path of the first of these programs that is installed."""
    for name in names:
        if found := shutil.which(name):
            return found
    return missing(f"{names[0]} is not installed")
