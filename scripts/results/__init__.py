"""Reads the reports that ctest and pytest leave in a build folder."""
