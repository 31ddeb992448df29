"""One sample query per route, as HTTP parameters and as CLI arguments."""

QUERIES = {
    "vector": ({"word": "Violins", "explain": True}, ["Violins", "--explain"]),
    "similarity": ({"a": "plum", "b": "brake"}, ["plum", "brake"]),
    "neighbors": (
        {"positive": ["plum", "melon"], "k": 3},
        ["--positive", "plum", "--positive", "melon", "-k", 3],
    ),
    "analogy": (
        {"a": "plum", "b": "peach", "c": "cello", "method": "mul"},
        ["plum", "peach", "cello", "--method", "mul"],
    ),
    "odd-one-out": ({"word": ["plum", "brake", "peach"]}, ["plum", "brake", "peach"]),
    "words": ({"prefix": "p"}, ["p"]),
    "projection": ({"word": ["plum", "cello"], "k": 4}, ["plum", "cello", "-k", 4]),
    "senses": (
        {"word": "plum", "context": "a plum, a peach"},
        ["plum", "--context", "a plum, a peach"],
    ),
    "expand": ({"text": "plum cello", "k": 2}, ["plum cello", "-k", 2]),
    "field": ({"word": ["plum"]}, ["plum"]),
    "association": (
        {"x": ["plum", "peach"], "y": ["cello"], "a": ["melon"], "b": ["flute"]},
        ["--x", "plum", "--x", "peach", "--y", "cello", "--a", "melon", "--b", "flute"],
    ),
    "axis": (
        {"word": ["plum"], "low": ["peach"], "high": ["cello"]},
        ["plum", "--low", "peach", "--high", "cello"],
    ),
}
