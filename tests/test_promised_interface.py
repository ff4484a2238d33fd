"""What an earlier API reference or `--help` showed is still taken. The lists never change."""

import argparse
import re
from pathlib import Path

from django.core.management import get_commands, load_command_class

FIXTURES = Path(__file__).parent / "fixtures"


def routes_in(schema):
    """For each "METHOD path", its query's keys, its body's keys and its statuses of success."""

    def keys_of(body):
        if "$ref" in body:
            body = schema["components"]["schemas"][body["$ref"].rpartition("/")[2]]
        return body.get("properties", {})

    found = {}
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
            bodies = operation.get("requestBody", {}).get("content", {}).values()
            found[f"{method.upper()} {re.sub(r'{[^}]+}', '{}', path)}"] = {
                *(f"?{each['name']}" for each in query),
                *(key for body in bodies for key in keys_of(body["schema"])),
                *(status for status in operation["responses"] if status.startswith("2")),
            }
    return found


def flags_in(parser):
    """With the values that each offers, and its sub-commands' flags."""
    for action in parser._actions:
        yield from action.option_strings
        for choice in action.choices or ():
            yield "=".join([*action.option_strings[:1], str(choice)])
            if isinstance(action, argparse._SubParsersAction):
                yield from (f"{choice}/{flag}" for flag in flags_in(action.choices[choice]))


def promised(name):
    lines = (line.partition(":") for line in (FIXTURES / name).read_text().splitlines())
    return {subject: set(parts.split()) for subject, _, parts in lines}


def lost(before, now):
    missing = {subject: before[subject] - now.get(subject, set()) for subject in before}
    return {subject: parts for subject, parts in missing.items() if parts or subject not in now}


def test_every_route_keeps_its_keys_and_statuses(client):
    assert lost(promised("routes-1.txt"), routes_in(client.get("/api/v1/schema/").json())) == {}


def test_every_command_keeps_its_flags():
    before, now = promised("commands-1.txt"), {}
    for name in before.keys() & get_commands().keys():
        parser = load_command_class(get_commands()[name], name).create_parser("goldstd", name)
        now[name] = set(flags_in(parser))
    assert lost(before, now) == {}
