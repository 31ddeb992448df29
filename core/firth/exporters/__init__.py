"""Export of a model to other tools' file formats."""
