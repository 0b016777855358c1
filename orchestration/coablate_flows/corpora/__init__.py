"""Reads corpora. To add a format, write its reader and list it in `formats.READERS`."""
