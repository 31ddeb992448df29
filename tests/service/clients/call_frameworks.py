"""Embed the JSON list of texts on standard input through LangChain and LlamaIndex."""

import json
import sys

from langchain_openai import OpenAIEmbeddings
from llama_index.embeddings.openai_like import OpenAILikeEmbedding

url, texts = f"{sys.argv[1]}/v1", json.load(sys.stdin)
langchain = OpenAIEmbeddings(
    model="topics:1", base_url=url, api_key="unused", check_embedding_ctx_length=False
)
llama_index = OpenAILikeEmbedding(model_name="topics:1", api_base=url, api_key="unused")
embeddings = [langchain.embed_documents(texts), llama_index.get_text_embedding_batch(texts)]
json.dump(embeddings, sys.stdout)
