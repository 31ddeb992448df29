"""The dialogue of SubRip, WebVTT and SubStation Alpha subtitles."""

import html
import re
from collections.abc import Iterable, Iterator

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")

_TIME = r"(?:\d{1,3}:)?\d{1,2}:\d{1,2}(?:[,.]\d{1,3})?"
_TIMING = re.compile(rf"[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}")
SUBTITLE_START = re.compile(rf"\s*+(?:WEBVTT\b|\[Script Info\]|(?:\d+[ \t]*\n)?{_TIMING.pattern})")
_MARKUP = re.compile(r"</?(?:[a-zA-Z]|\d+:\d)[^<>]*>|\{\\[^{}]*\}")
_WORD_TIME = re.compile(rf"<{_TIME}>")
# The text is the tenth field of a SubStation Alpha event.
_EVENT = re.compile(r"Dialogue:(?:[^,]*,){9}(.*)")


def extract_dialogue(lines: Iterable[str]) -> Iterator[str]:
    """Yield a line for each cue, without numbers, times, notes or styles."""
    cue: list[str] = []
    in_cue, is_rolling, previous = False, False, ""
    for line in lines:
        is_timing = bool(_TIMING.match(line))
        if is_timing or line == "\n":
            # Where no blank line precedes it, the next cue's number has been read as text.
            if is_timing and cue and cue[-1].isdecimal():
                cue.pop()
            if cue:
                yield " ".join(cue) + "\n"
            cue, in_cue = [], is_timing
        elif in_cue:
            # Automatic captions time each word, and repeat each line in the next cue.
            is_rolling = is_rolling or bool(_WORD_TIME.search(line))
            text = html.unescape(_MARKUP.sub("", line)).strip()
            if text and not (is_rolling and text == previous):
                cue.append(previous := text)
        elif event := _EVENT.match(line):
            yield re.sub(r"\\[Nnh]", " ", _MARKUP.sub("", event[1])) + "\n"
    if cue:
        yield " ".join(cue) + "\n"
