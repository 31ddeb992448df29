"""Other tools' file formats: parsing and writing only."""
