"""`firth add`: each command publishes a version with one more part."""

from typing import Annotated, Any

import typer

import firth_trainer
from firth_cli.options import CorpusArgument, ModelArgument, add_options
from firth_cli.progress import run_pipeline
from firth_trainer.settings.language_model import LanguageModelSettings
from firth_trainer.settings.study import ContextSettings, TopicSettings
from firth_trainer.settings.texts import TextTableSettings

app = typer.Typer()

EncodingOption = Annotated[str, typer.Option(help="The file's text encoding.")]


@app.command("blocklist")
def add_blocklist(
    model: ModelArgument,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A word or phrase on each line.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the existing blocklist.")
    ] = False,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Words that are never returned, listed or suggested."""
    run_pipeline(
        lambda _: firth_trainer.add_blocklist(model, file, replace=replace, encoding=encoding)
    )


@app.command("dictionary")
def add_dictionary(
    model: ModelArgument,
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="Words never to correct, one on each line."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Such as en. By default, it is detected.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Discard the words of earlier files.")
    ] = False,
    encoding: EncodingOption = "utf-8",
) -> None:
    """A general word list for spelling correction, and words that it must not change."""
    run_pipeline(
        lambda _: firth_trainer.add_dictionary(
            model, file, language=language, replace=replace, encoding=encoding
        )
    )


@app.command("affect")
def add_affect(
    model: ModelArgument,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A table of word, valence, arousal and dominance.")
    ],
    encoding: EncodingOption = "utf-8",
) -> None:
    """Valence, arousal and dominance for any word, learned from rated ones."""
    run_pipeline(lambda _: firth_trainer.add_affect(model, file, encoding=encoding))


@app.command("synonyms")
def add_synonyms(
    model: ModelArgument,
    table: Annotated[
        str, typer.Argument(metavar="REVIEWED.csv", help="A reviewed table from `firth synonyms`.")
    ],
    encoding: EncodingOption = "utf-8",
) -> None:
    """Reviewed synonyms: expand always uses the accepted pairs, and never the rejected ones."""
    run_pipeline(lambda _: firth_trainer.add_synonyms(model, table, encoding=encoding))


@app.command("wordnet")
def add_wordnet(model: ModelArgument) -> None:
    """English lemmas, synonyms, antonyms and hypernyms, from NLTK's WordNet."""
    run_pipeline(lambda _: firth_trainer.add_wordnet(model))


@app.command("lm", help="A language model, for next-word and perplexity.")
@add_options(LanguageModelSettings)
def add_lm(model: ModelArgument, corpus: CorpusArgument, **options: Any) -> None:
    run_pipeline(lambda progress: firth_trainer.add_lm(model, corpus, progress=progress, **options))


@app.command("texts", help="Text embeddings fitted to a corpus, or distilled from an encoder.")
@add_options(TextTableSettings)
def add_texts(model: ModelArgument, corpus: CorpusArgument, **options: Any) -> None:
    run_pipeline(
        lambda progress: firth_trainer.add_texts(model, corpus, progress=progress, **options)
    )


@app.command("contexts", help="The context words that mark each word of a corpus.")
@add_options(ContextSettings)
def add_contexts(model: ModelArgument, corpus: CorpusArgument, **options: Any) -> None:
    run_pipeline(
        lambda progress: firth_trainer.add_contexts(model, corpus, progress=progress, **options)
    )


@app.command("topics", help="The topics of a corpus, by latent Dirichlet allocation.")
@add_options(TopicSettings)
def add_topics(model: ModelArgument, corpus: CorpusArgument, **options: Any) -> None:
    run_pipeline(
        lambda progress: firth_trainer.add_topics(model, corpus, progress=progress, **options)
    )


@app.command("neighbors")
def add_neighbors(model: ModelArgument) -> None:
    """Store each word's nearest words, which makes its search exact and several times as fast."""
    run_pipeline(lambda progress: firth_trainer.add_neighbors(model, progress=progress))


@app.command("index")
def add_index(model: ModelArgument) -> None:
    """Rebuild the search index."""
    run_pipeline(lambda _: firth_trainer.add_index(model))
