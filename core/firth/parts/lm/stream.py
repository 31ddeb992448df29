"""A language model's input: a *stream* of word IDs, with `END` after each line."""

NAME = "lm"
DIRECTORY = f"parts/{NAME}"

# The first words of every vocabulary. `START` occurs only in contexts, never in a stream.
SPECIAL_TOKENS = ("<s>", "</s>", "<unk>")
START, END, UNKNOWN = range(3)
