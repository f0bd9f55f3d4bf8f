"""What the tests of real programs share. conftest.py offers it as fixtures."""
