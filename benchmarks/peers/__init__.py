"""The programs that Firth is compared with. They run on Python 3.12 and never import Firth."""
