"""Call the server through the package that openapi-python-client generated, and print the results."""

import json
import sys

from firth_client import Client, models
from firth_client.api.queries import (
    get_similarity,
    post_embeddings,
    post_neighbors,
    post_neighbors_batch,
)

client = Client(sys.argv[1], raise_on_unexpected_status=True)
item = models.NeighborsQueryItem
queries = ["plum", item(word="cello"), item(word="brake", k=1), "qzxj"]
batch = post_neighbors_batch.sync(client=client, body=models.NeighborsQueryBatch(queries, k=3))
neighbors = post_neighbors.sync(client=client, body=models.NeighborsQuery(word="plum"))
embeddings = post_embeddings.sync(client=client, body=models.EmbeddingsRequest("plum", "topics:1"))
results = {
    "similarity": get_similarity.sync(client=client, a="plum", b="peach").similarity,
    "neighbor": neighbors.results[0].word,
    "batch": [
        answer.error.code if isinstance(answer, models.ErrorReply) else len(answer.results)
        for answer in batch.answers
    ],
    "dim": len(embeddings.data[0].embedding),
}
json.dump(results, sys.stdout)
