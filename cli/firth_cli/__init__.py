"""The `firth` command. It is the only part of Firth that prints or exits."""
