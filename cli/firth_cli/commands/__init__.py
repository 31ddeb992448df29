"""The commands. `firth_cli.main` lists them."""
