"""A request's options as command-line parameters: declaring them, reading them, and naming them."""

import inspect
from typing import Annotated, Any, Literal, get_origin

import typer

from ..core.errors import UserError
from ..core.flow_registry import FlowEntry, flow_with_option
from ..core.options import as_flag, flags_for
from ..core.requests import Option, Request


def command_options(model: type[Request]) -> dict[str, Option]:
    """Return the options of a request that its command has, the nested ones last."""
    options = sorted(model.options().items(), key=lambda item: bool(item[1].group))
    return {name: option for name, option in options if not option.cli.omit}


def flags_of(name: str, option: Option) -> tuple[str, ...]:
    """Return the flags of an option that is not given by position."""
    if option.cli.flags:
        return option.cli.flags
    flag, negative_flag = flags_for(name)
    can_be_turned_off = option.types == [bool] and option.field.default is not False
    return (f"{flag}/{negative_flag}",) if can_be_turned_off else (flag,)


def is_mapping(option: Option) -> bool:
    """Return whether the option is given as OLD=NEW pairs."""
    return get_origin(option.types[0]) is dict


def help_of(option: Option) -> str:
    """Return the option's description, with how to repeat it and its default."""
    text = option.help
    if is_mapping(option) or (option.is_list and not option.cli.commas):
        text += " Repeatable."
    default = option.field.default
    has_default = not option.field.is_required() and not option.cli.argument
    if has_default and default and not isinstance(default, bool):
        text += f" Default: {', '.join(default) if isinstance(default, tuple) else default}."
    return text


def parameter_of(name: str, option: Option) -> inspect.Parameter:
    """Return the parameter by which Typer declares the option. It is None unless it is given."""
    cli = option.cli
    if cli.argument:
        declaration = typer.Argument(help=option.help, metavar=cli.metavar)
        annotation = Annotated[list[str] if cli.several else str, declaration]
        default = None if option.field.default is None else inspect.Parameter.empty
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )

    kind: Any = option.types[0]
    metavar = "OLD=NEW" if is_mapping(option) else cli.metavar
    if kind not in (bool, int, float) and get_origin(kind) is not Literal:
        kind = list[str]  # Also for a single string, so that a second one is not lost in silence.
        metavar = metavar or "TEXT"
    declaration = typer.Option(*flags_of(name, option), help=help_of(option), metavar=metavar)
    is_required = option.field.is_required()
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if is_required else None,
        annotation=Annotated[kind if is_required else kind | None, declaration],
    )


def given_options(model: type[Request], arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the options that the user gave, in the types of the request's fields."""
    given = {}
    for name, value in arguments.items():
        option = model.options()[name]
        if isinstance(value, list) and not option.cli.argument:
            given[name] = _from_strings(flags_of(name, option)[0], option, value)
        elif value is not None:
            given[name] = value
    return given


def _from_strings(flag: str, option: Option, values: list[str]) -> Any:
    if is_mapping(option):
        return _pairs(flag, values)
    if option.cli.commas:
        return [item for value in values for item in _split_at_commas(value)]
    if option.is_list:
        return values
    if len(set(values)) > 1:
        raise UserError(f"{flag} takes one value here, and was given {len(values)}.")
    return values[0]


def _pairs(flag: str, values: list[str]) -> dict[str, str]:
    entries = []
    for value in values:
        entries += _split_at_commas(value) if value.count("=") > 1 else [value]
    pairs = [tuple(entry.split("=")) for entry in entries]
    if any(len(pair) != 2 for pair in pairs):
        raise UserError(f"Write each {flag} as OLD=NEW.")
    mapping = {pair[0]: pair[1] for pair in pairs}
    if len(mapping) < len(set(pairs)):
        raise UserError(f"{flag} gives one value two meanings.")
    return mapping


def _split_at_commas(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def spell_for_command(entry: FlowEntry | None, name: str, value: object) -> str:
    """Spell an option as a flag of the running command, or with the command that has it.

    Commands share their steps, and so their messages: while `benchmark` reads a corpus, a message
    may name an option that only `ingest` has.
    """
    spelled = as_flag(name, value)
    flag = flags_for(name)[0]
    own = command_options(entry.request_model()) if entry else {}
    if name in own and own[name].cli.flags:
        return spelled.replace(flag, own[name].cli.flags[0], 1)
    if any(flags_for(other)[0] == flag for other in own):
        return spelled
    owner = flow_with_option(name)
    return f"`affectbench {owner.command_name} {spelled}`" if owner else spelled
