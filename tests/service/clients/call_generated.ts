// Calls the server through the types that openapi-typescript generated, and prints the results.
import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

declare const process: { argv: string[] };

const client = createClient<paths>({ baseUrl: process.argv[2] });
const get = await client.GET("/v1/similarity", { params: { query: { a: "plum", b: "peach" } } });
const post = await client.POST("/v1/neighbors", { body: { word: "plum" } });
const batch = await client.POST("/v1/neighbors/batch", {
  body: { queries: ["plum", { word: "cello" }, { word: "brake", k: 1 }, "qzxj"], k: 3 },
});
const embeddings = await client.POST("/v1/embeddings", { body: { model: "topics:1", input: "plum" } });

console.log(
  JSON.stringify({
    similarity: get.data?.similarity,
    neighbor: post.data?.results[0]?.word,
    batch: batch.data?.answers.map((answer) => ("error" in answer ? answer.error.code : answer.results.length)),
    dim: embeddings.data?.data[0]?.embedding.length,
  }),
);
