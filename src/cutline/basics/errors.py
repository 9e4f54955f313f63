"""The exceptions that bad input raises."""

from cutline.basics.wording import quoted


class InputError(ValueError):
    """Bad input. The message gives the rule, the offending value and the fix.

    Where they are known, `column` names the column as the message does, `row` is the position of the first row at
    fault, and `value` is what it holds.

    >>> import cutline as cl
    >>> try:
    ...     cl.Confusion(tp=-1, fp=0, fn=0, tn=5)
    ... except cl.InputError as error:
    ...     print(error)
    Counts are whole numbers from 0 up, but tp is -1.
    """

    def __init__(self, message: str, *, column: str | None = None, row: int | None = None, value: object = None):
        super().__init__(message)
        self.column, self.row, self.value = column, row, value


class NotANumberError(InputError):
    """A cell that should hold a number. A reader of batches moves `row`, and the message follows."""

    row: int

    def __str__(self) -> str:
        cell = f"row {self.row + 1:,} holds {quoted(self.value)}"
        return f"{self.column} must hold numbers, but {cell}, which {self.args[0]}"


class TooManyValuesError(InputError):
    """A column of labels with more different values than its role allows."""


class UndefinedObjectiveError(InputError):
    """A goal's objective that no threshold gives a value, because a class is absent."""
