"""Serves Firth models over HTTP. Start it with `firth serve`."""
