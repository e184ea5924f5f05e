"""Runs MPICH's test suite. scripts/test-conformance is the way in."""
