"""Read Prometheus metrics from a running server."""

from prometheus_client.parser import text_string_to_metric_families


def read_metric(server, name, **labels):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())
