"""From the words typed to options. Nothing heavy is imported here, so that help comes at once."""

import argparse
import re
from collections.abc import Callable, Sequence
from typing import NoReturn

from cutline import __version__
from cutline.basics.errors import InputError
from cutline.basics.wording import nearest, quoted
from cutline.command.grammar import COMMANDS, OPTIONS, WHOLE_NUMBERS

_EXAMPLES = """examples:
  cutline evaluate scores.csv --truth label --score model --positive spam
  cutline choose scores.csv --truth label --score model --positive spam \\
      --goal 'maximize recall where specificity >= 0.99'
  cutline evaluate --counts tp=158,fp=14,fn=22,tn=264 --prevalence 2%"""
# Their values may start with a minus sign, which argparse would take for another option.
_SIGNED = ("--threshold", "--positive", "--labels", "--missing", "--map", "--cost-matrix", "--priors")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Every option of every command is there, with its default if it was not given."""
    if not arguments:
        _overview().print_help()
        raise SystemExit(2)
    name, words = arguments[0], _joined(arguments[1:])
    if name == "help":
        return parse([*words[:1], "--help"])
    if name.startswith("-"):
        _overview().parse_args(arguments)
    if name not in COMMANDS:
        raise InputError(f"There is no command {quoted(name)}.{nearest(name, COMMANDS) or ' See `cutline --help`.'}")
    _check_flags(name, [word.partition("=")[0] for word in words if word.startswith("--") and word != "--"])
    unset = {flag.replace("-", "_"): _default(flag) for flag in OPTIONS}
    options = _parser_of(name).parse_intermixed_args(words, argparse.Namespace(command=name, typed=arguments, **unset))
    vars(options).setdefault("files", [])
    return options


def _default(flag: str) -> object:
    option = OPTIONS[flag]
    if option.value.endswith("..."):
        return []
    return option.default if option.value else False


def _overview() -> _Parser:
    parser = _Parser(
        prog="cutline",
        description="Which classifier, at which threshold, for which population, at what cost,\nand how sure are we?",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"cutline {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", title="commands")
    for name, command in COMMANDS.items():
        commands.add_parser(name, help=command.summary.partition(". ")[0].rstrip("."))
    return parser


def _parser_of(name: str) -> _Parser:
    command, argument = COMMANDS[name], COMMANDS[name].argument
    # Long usages go on after a choice of options, such as (--score COL | --pred COL).
    usage = re.sub(r"(\)|K\]) ", r"\1\n           ", f"cutline {name} {command.usage} [options]")
    parser = _Parser(prog=f"cutline {name}", usage=usage, description=command.summary, allow_abbrev=False)
    parser.add_argument(
        argument.name,
        nargs=argument.times,
        metavar=argument.value,
        help=argument.help,
        type=_reader(argument.name, argument.value),
    )
    for heading, flags in command.options.items():
        group = parser.add_argument_group(heading)
        for flag in flags.split():
            option = OPTIONS[flag]
            if not option.value:
                group.add_argument(f"--{flag}", action="store_true", help=option.help)
                continue
            group.add_argument(
                f"--{flag}",
                action="append" if option.value.endswith("...") else "store",
                metavar=option.value.removesuffix("..."),
                type=_reader(flag, option.value),
                choices=option.choices,
                required=flag in command.required,
                help=command.helps.get(flag, option.help).replace("%", "%%"),
            )
    return parser


def _reader(name: str, value: str) -> Callable[[str], object]:
    """A path keeps the bytes that were typed, which the system knows the file by."""
    if "FILE" in value:
        return str
    return int if name in WHOLE_NUMBERS else as_utf8


def as_utf8(word: str) -> str:
    """Bytes that the locale has no letters for, as when it is C, reach Python as surrogates."""
    return word.encode(errors="surrogateescape").decode(errors="surrogateescape")


def _check_flags(name: str, flags: list[str]) -> None:
    known = {f"--{flag}": OPTIONS[flag].value for own in COMMANDS[name].options.values() for flag in own.split()}
    for flag in flags:
        if flag not in known and flag != "--help":
            raise InputError(f"There is no option {flag}.{nearest(flag, known, 1) or f' See `cutline {name} --help`.'}")
        if flags.count(flag) > 1 and known.get(flag) and not known[flag].endswith("..."):
            raise InputError(f"{flag} takes one value, but is given {flags.count(flag)} times.")


def _joined(arguments: Sequence[str]) -> list[str]:
    words: list[str] = []
    for word in arguments:
        if words and words[-1] in _SIGNED and word.startswith("-") and not word.startswith("--"):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words
