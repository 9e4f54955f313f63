"""A text file as blocks of whole lines, in UTF-8 and ending in LF or CRLF."""

import codecs
import io
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice

import numpy as np

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import quoted
from cutline.files.failures import reason
from cutline.files.sources import Source

# The first block is small, as the search for the header reads it. The others bound the memory in use.
FIRST_BLOCK_BYTES = 2**17
BLOCK_BYTES = 2**22
LF, CR = b"\n\r"
_LATER_BYTES = bytes(range(0x80, 0xC0))
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def codec_named(encoding: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), encoding).encoding
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{option('encoding')} names a text encoding, such as 'utf-8', 'windows-1251' or 'shift-jis', "
            f"but it is {quoted(str(encoding))}."
        ) from None


def utf8_chunks(source: Source) -> Generator[bytes, None, None]:
    with source.open() as stream:
        yield from _in_utf8(stream, source.name, source.encoding)


def text_blocks(source: Source) -> Generator[bytes, None, None]:
    with closing(utf8_chunks(source)) as chunks:
        rest, blocks_done = b"", 0
        for chunk in chunks:
            text = _with_plain_line_ends(rest + chunk)
            end = text.rfind(b"\n") + 1
            if (text.index(b"\n") if end else len(text)) > limits.LINE_BYTES:
                line = 1 + sum(block.count(b"\n") for block in islice(text_blocks(source), blocks_done))
                raise InputError(
                    f"A line may have {limits.LINE_BYTES:,} bytes at most, but line {line} of {source.name} is longer. "
                    "Check that the file is a table with one row per line."
                )
            rest = text[end:]
            if end:
                blocks_done += 1
                yield text[:end]
        if rest := rest.rstrip(b"\x1a"):  # DOS ends a file with Ctrl-Z
            yield rest + b"\n"


def _in_utf8(stream: io.BufferedIOBase, name: str, encoding: str | None) -> Iterator[bytes]:
    """ASCII reads the same in UTF-8 and Windows-1252, so the first chunk with more names the encoding."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    size = FIRST_BLOCK_BYTES
    while chunk := stream.read(size):
        # Ending on a line keeps characters whole; the byte that makes the length even is for UTF-16.
        chunk += stream.readline(BLOCK_BYTES)
        if len(chunk) == size + BLOCK_BYTES and not chunk[-1:].isascii():
            # The line goes on, so end after a whole character of UTF-8.
            chunk += stream.read(len(ahead := stream.peek(3)[:3]) - len(ahead.lstrip(_LATER_BYTES)))  # type: ignore[attr-defined]
        size = BLOCK_BYTES
        if decoder is None and chunk.isascii() and b"\0" not in chunk:
            yield chunk
            continue
        if b"\0" in chunk:
            chunk += stream.read(len(chunk) % 2)
        if decoder is None:
            encoding = _detected(chunk, name)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            # Files that were joined end to end have a byte-order mark at each seam.
            text = decoder.decode(chunk, final=not stream.peek(1)).replace("\ufeff", "").encode()  # type: ignore[attr-defined]
        except UnicodeError as error:
            raise InputError(
                f"{name} is not {encoding} text throughout ({reason(error)}). "
                f"Name its encoding with {option('encoding')}, or save it as UTF-8."
            ) from error
        yield text


def _detected(chunk: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    others = _WIDE_ENCODINGS if b"\0" in chunk else ["cp1252"]
    # Codes and figures look like noise to the library, so no amount of that rules an encoding out or ranks it.
    matches = from_bytes(chunk, cp_isolation=["utf_8", *others], threshold=100, preemptive_behaviour=False)
    if not matches:
        raise not_a_table(name)
    # A wrong encoding loses the line ends, or makes several characters of one.
    return min(matches, key=lambda match: _line_length(str(match))).encoding


def _line_length(text: str) -> float:
    return len(text) / (1 + max(text.count("\n"), text.count("\r")))


def not_a_table(name: str) -> InputError:
    return InputError(
        f"{name} is not CSV, TSV, JSON Lines, Parquet or xlsx, or its text is not in UTF-8, UTF-16 or "
        f"Windows-1252. Save it in one of those, or name its encoding with {option('encoding')}."
    )


def _with_plain_line_ends(text: bytes) -> bytes:
    """A CR at the very end is left alone, as its LF may start the next chunk."""
    if b"\r" not in text:
        return text
    codes = np.frombuffer(text, np.uint8)
    if not np.any((codes[:-1] == CR) & (codes[1:] != LF)):
        return text
    lines = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
    return lines[:-1].replace(b"\r", b"\n") + lines[-1:]
