import pytest
from sandbox import write


@pytest.fixture
def put(aw):
    """Write files into the project."""
    return lambda files: [write(aw.project / name, text) for name, text in files.items()]


@pytest.fixture
def found(aw):
    """The paths that a search gives, best first."""
    return lambda *arguments, **options: [
        hit["path"] for hit in aw("search", *arguments, **options)
    ]
