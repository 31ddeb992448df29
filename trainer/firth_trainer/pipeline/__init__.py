"""The entry points that turn settings and input files into a published version."""
