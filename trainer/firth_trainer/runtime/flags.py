"""The command-line flag of each setting, for the parser and for messages."""

_FLAG_NAMES = {"http_port": "port", "from_model": "from"}


def format_flag(name: str) -> str:
    return "--" + _FLAG_NAMES.get(name, name).replace("_", "-")
