"""Reads YAML with every value left as text, so that the schema alone decides what it means.

YAML's own guesses would make `010` eight, a seat called `no` false and `speakers: yes` one.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from streambss.errors import InputError

MAX_BYTES = 100_000
NOTHING = ("", "~", "null", "Null", "NULL")

Place = tuple[str | int, ...]


def read_yaml(path: Path) -> tuple[dict[str, Any], dict[Place, int]]:
    """The file's mapping, without the keys that have no value, and the line of each entry."""
    lines: dict[Place, int] = {}
    seen: set[yaml.Node] = set()

    def refuse(node: yaml.Node, reason: str) -> InputError:
        return InputError(f"{path}, line {node.start_mark.line + 1}: {reason}")

    def convert(node: yaml.Node, place: Place) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return None if node.style is None and node.value in NOTHING else node.value
        if node in seen:
            raise refuse(node, "an alias repeats this; write it out in full")
        seen.add(node)
        if isinstance(node, yaml.SequenceNode):
            lines.update({(*place, n): v.start_mark.line + 1 for n, v in enumerate(node.value)})
            return [convert(item, (*place, n)) for n, item in enumerate(node.value)]
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise refuse(key, "a key must be a plain word")
            if key.value in mapping:
                raise refuse(key, f"{key.value!r} appears twice; merge the two")
            lines[*place, key.value] = key.start_mark.line + 1
            mapping[key.value] = convert(value, (*place, key.value))
        return {key: value for key, value in mapping.items() if value is not None}

    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 1000} kB; name a YAML configuration")
        if not (root := yaml.compose(_plain_spaces(content), yaml.BaseLoader)):
            return {}, lines
        tree = convert(root, ()) or {}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(
            f"{path}, line {line}: {problem}; indent with spaces, and check colons and brackets"
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply; name a YAML configuration") from None
    if not isinstance(tree, dict):
        raise refuse(root, "expected `key: value` lines, with a space after each colon")
    return tree, lines


def _plain_spaces(content: bytes) -> str:
    """PyYAML takes neither a web page's no-break space nor a tab for white space. A tab that
    indents a key stays, to be refused, for its width is anyone's guess."""
    text = yaml.reader.Reader(content).prefix(len(content)).removesuffix("\0")
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    return re.sub(r"(?m)(^[ \t]+(?=[^\s#]))|\t", lambda found: found[1] or " ", text)
