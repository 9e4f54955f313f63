"""From the words typed to options. Nothing heavy is imported here, so that help comes at once."""

import argparse
import textwrap
from collections.abc import Sequence
from typing import Any, NoReturn

from cutline import __version__
from cutline.basics.errors import InputError
from cutline.basics.wording import nearest, quoted
from cutline.command.grammar import COMMANDS

_EXAMPLES = """examples:
  cutline evaluate scores.csv --truth label --score model --positive spam
  cutline choose scores.csv --truth label --score model --positive spam \\
      --goal 'maximize recall where specificity >= 0.99'
  cutline evaluate --counts tp=158,fp=14,fn=22,tn=264 --prevalence 2%"""
# Their values may start with a minus sign, which argparse would take for another option.
_SIGNED = ("--threshold", "--positive", "--labels", "--missing", "--map", "--cost-matrix", "--priors")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def flags(self) -> list[str]:
        return list(self._option_string_actions)

    def takes_one_value(self, flag: str) -> bool:
        return isinstance(self._option_string_actions[flag], argparse._StoreAction)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="cutline",
        description="Which classifier, at which threshold, for which population, at what cost,\nand how sure are we?",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"cutline {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    commands = {}
    for name, (summary, usage, add_options) in COMMANDS.items():
        commands[name] = subparsers.add_parser(
            name,
            help=summary.partition(". ")[0].rstrip("."),
            description=textwrap.fill(summary, 78),
            usage="\n".join(
                textwrap.wrap(f"cutline {name} {usage}", 72, subsequent_indent=" " * 11, break_on_hyphens=False)
            ),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        commands[name].prog = f"cutline {name}"
        if name in arguments[:1]:
            add_options(commands[name])
    if not arguments:
        parser.print_help()
        parser.exit(2)
    if arguments[0] == "help":
        return parse([*arguments[1:2], "--help"])
    if arguments[0].startswith("-"):
        parser.parse_args(arguments)
    if arguments[0] not in commands:
        raise InputError(
            f"There is no command {quoted(arguments[0])}.{nearest(arguments[0], commands) or ' See `cutline --help`.'}"
        )
    command, words = commands[arguments[0]], _joined(arguments[1:])
    flags = [word.partition("=")[0] for word in words if word.startswith("--") and word != "--"]
    for flag in flags:
        if flag not in command.flags():
            hint = nearest(flag, command.flags(), 1) or f" See `{command.prog} --help`."
            raise InputError(f"There is no option {flag}.{hint}")
        if flags.count(flag) > 1 and command.takes_one_value(flag):
            raise InputError(f"{flag} takes one value, but is given {flags.count(flag)} times.")
    return command.parse_intermixed_args(words, argparse.Namespace(command=arguments[0], typed=list(arguments)))


def _joined(arguments: Sequence[str]) -> list[str]:
    words: list[str] = []
    for word in arguments:
        if words and words[-1] in _SIGNED and word.startswith("-") and not word.startswith("--"):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words
