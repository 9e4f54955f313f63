"""Something that the reader of a result should know."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A stable `code` for programs, and a plain `message` for people.

    >>> import cutline as cl
    >>> cl.Confusion(tp=4, fp=3, fn=1, tn=40).findings[0].code
    'few-positives'
    """

    code: str
    message: str
    # The model that it is about, where there are several.
    model: str | None = None

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> dict[str, str]:
        """As JSON holds it.

        >>> import cutline as cl
        >>> list(cl.Confusion(tp=8, fp=1, fn=2, tn=9).findings[0].to_dict())
        ['code', 'message']
        """
        return {"code": self.code, "message": self.message}
