"""Users' files: finding them, and turning their bytes into text and tables."""
