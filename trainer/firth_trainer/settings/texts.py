"""The options of `firth add texts`."""

from pydantic import Field

from firth_trainer.settings import MAX_EMBEDDING_DIM, PathName, ReadingSettings


class TextTableSettings(ReadingSettings):
    teacher: PathName | None = Field(
        None, description="An ONNX encoder to distil: hf:NAME, or a directory."
    )
    embedding_dim: int = Field(
        MAX_EMBEDDING_DIM, ge=1, le=MAX_EMBEDDING_DIM, description="The embeddings' dimension."
    )
    min_count: int = Field(
        5, ge=1, description="A rarer word gets no row, unless the model's vocabulary has it."
    )
