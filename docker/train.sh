#!/bin/sh
# Usage: train.sh CORPUS_DIRECTORY MODEL [OPTION...]
# Train MODEL on CORPUS_DIRECTORY, unless its newest version has the same text and options.
# An interrupted run resumes from a matching checkpoint. If CORPUS_DIRECTORY is empty, keep
# an existing MODEL, or else train the demo model.
set -eu
corpus=$1 model=$2
shift 2
files=$(ls "$corpus")
if [ -n "$files" ]; then
  exec firth train "$corpus" --output "$model" --if-changed --resume --restart "$@"
fi
exec firth demo --output "$model"
