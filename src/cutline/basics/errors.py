"""The one exception that bad input raises."""


class InputError(ValueError):
    """Bad input. The message gives the rule, the offending value and the fix.

    >>> import cutline as cl
    >>> try:
    ...     cl.Confusion(tp=-1, fp=0, fn=0, tn=5)
    ... except cl.InputError as error:
    ...     print(error)
    Counts are whole numbers from 0 up, but tp is -1.
    """
