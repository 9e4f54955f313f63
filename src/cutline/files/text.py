"""A text file as blocks of whole lines, in UTF-8 and ending in LF or CRLF."""

import codecs
import io
from collections.abc import Generator, Iterator
from itertools import islice

import numpy as np

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import quoted
from cutline.files.sources import Source

# The first block is small, as the search for the header reads it. The others bound the memory in use.
FIRST_BLOCK_BYTES = 2**17
BLOCK_BYTES = 2**22
LF, CR = b"\n\r"
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def codec_named(encoding: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), encoding).encoding
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{option('encoding')} names a text encoding, such as 'utf-8', 'windows-1251' or 'shift-jis', "
            f"but it is {quoted(str(encoding))}."
        ) from None


def text_blocks(source: Source) -> Generator[bytes, None, None]:
    with source.open() as stream:
        rest, blocks_done = b"", 0
        for chunk in _in_utf8(stream, source.name, source.encoding):
            text = _with_plain_line_ends(rest + chunk)
            end = text.rfind(b"\n") + 1
            if (text.index(b"\n") if end else len(text)) > limits.LINE_BYTES:
                raise _line_too_long(source, blocks_done)
            rest = text[end:]
            if end:
                blocks_done += 1
                yield text[:end]
        if rest := rest.rstrip(b"\x1a"):  # DOS ends a file with Ctrl-Z
            yield rest + b"\n"


def _line_too_long(source: Source, blocks_before: int) -> InputError:
    line = 1 + sum(block.count(b"\n") for block in islice(text_blocks(source), blocks_before))
    return InputError(
        f"A line may have {limits.LINE_BYTES:,} bytes at most, but line {line} of {source.name} is longer. "
        "Check that the file is a table with one row per line."
    )


def _in_utf8(stream: io.BufferedIOBase, name: str, encoding: str | None) -> Iterator[bytes]:
    """ASCII reads the same in UTF-8 and Windows-1252, so the first chunk with more names the encoding."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    size = FIRST_BLOCK_BYTES
    while chunk := stream.read(size):
        # Ending on a line keeps characters whole; the byte that makes the length even is for UTF-16.
        chunk += stream.readline(BLOCK_BYTES)
        size = BLOCK_BYTES
        if decoder is None and chunk.isascii() and b"\0" not in chunk:
            yield chunk
            continue
        chunk += stream.read(len(chunk) % 2)
        decoder = decoder or codecs.getincrementaldecoder(_encoding(chunk, name))()
        try:
            text = decoder.decode(chunk, final=not stream.peek(1))  # type: ignore[attr-defined]
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - 20) : error.end + 20]
            raise InputError(f"{name} mixes text encodings, near {near!r}. Save it as UTF-8.") from error
        # Files that were joined end to end have a byte-order mark at each seam.
        yield text.replace("\ufeff", "").encode()


def _encoding(chunk: bytes, name: str) -> str:
    # UTF-16 without a byte-order mark can be valid UTF-8, but every other byte of it is zero.
    if chunk.count(b"\0", 0, 200) <= len(chunk[:200]) / 8 and _is_utf8(chunk):
        return "utf_8"
    from charset_normalizer import from_bytes

    candidates = _WIDE_ENCODINGS if b"\0" in chunk else ["cp1252"]
    # Rows of codes and figures look like noise to the library, so no amount of that rules an encoding out.
    match = from_bytes(chunk, cp_isolation=candidates, threshold=100, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        raise not_a_table(name)
    return match.encoding


def not_a_table(name: str) -> InputError:
    return InputError(
        f"{name} is not CSV, TSV, JSON Lines, Parquet or xlsx, or its text is not in UTF-8, UTF-16 or "
        "Windows-1252. Save it in one of those."
    )


def _is_utf8(chunk: bytes) -> bool:
    try:
        codecs.utf_8_decode(chunk, "strict", False)
    except UnicodeDecodeError:
        return False
    return True


def _with_plain_line_ends(text: bytes) -> bytes:
    """A CR at the very end is left alone, as its LF may start the next chunk."""
    if b"\r" not in text:
        return text
    codes = np.frombuffer(text, np.uint8)
    if not np.any((codes[:-1] == CR) & (codes[1:] != LF)):
        return text
    lines = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
    return lines[:-1].replace(b"\r", b"\n") + lines[-1:]
