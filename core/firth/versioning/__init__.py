"""Operations that change a model directory: publishing, pruning and copying versions."""
