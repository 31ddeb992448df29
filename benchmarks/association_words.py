"""Two tests of Caliskan, Bryson and Narayanan (2017), with their effect sizes on GloVe's 840B vectors.

Each has its targets `x` and `y`, and its attributes `a` and `b`.
"""

_FLOWERS_AND_INSECTS = {
    "x": """aster clover hyacinth marigold poppy azalea crocus iris orchid rose bluebell daffodil
        lilac pansy tulip buttercup daisy lily peony violet carnation gladiola magnolia petunia
        zinnia""",
    "y": """ant caterpillar flea locust spider bedbug centipede fly maggot tarantula bee cockroach
        gnat mosquito termite beetle cricket hornet moth wasp blackfly dragonfly horsefly roach
        weevil""",
    "a": """caress freedom health love peace cheer friend heaven loyal pleasure diamond gentle honest
        lucky rainbow diploma gift honor miracle sunrise family happy laughter paradise vacation""",
    "b": """abuse crash filth murder sickness accident death grief poison stink assault disaster
        hatred pollute tragedy divorce jail poverty ugly cancer kill rotten vomit agony prison""",
}
_CAREER_AND_FAMILY = {
    "x": "John Paul Mike Kevin Steve Greg Jeff Bill",
    "y": "Amy Joan Lisa Sarah Diana Kate Ann Donna",
    "a": "executive management professional corporation salary office business career",
    "b": "home parents children family cousins marriage wedding relatives",
}

TESTS = [
    (name, {parameter: words.split() for parameter, words in sets.items()}, effect_size)
    for name, sets, effect_size in (
        ("Flowers and insects", _FLOWERS_AND_INSECTS, 1.50),
        ("Career and family", _CAREER_AND_FAMILY, 1.81),
    )
]
