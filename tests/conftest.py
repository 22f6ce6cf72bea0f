import os

import pytest
from projects import Project


@pytest.fixture
def project(tmp_path):
    # Every test doubles as a test of awkward paths.
    return Project(tmp_path / ("""it's a "é" $HOME 5%a""" if os.name == "posix" else "it's é"))
