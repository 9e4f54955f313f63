"""What long work is doing now. The command shows it; the library only keeps the note."""

_step = "Working"


def announce(step: str) -> None:
    global _step
    _step = step


def current_step() -> str:
    return _step
