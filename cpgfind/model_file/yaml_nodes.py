"""Read YAML as nodes, which keep raw text, repeated keys and line numbers, within set limits."""

from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.resolver import Resolver

from cpgfind.errors import FileError
from cpgfind.formats.input_streams import display_name, open_text, require_text

MAX_CHARACTERS = 32_000_000
MAX_VALUES = 2_000_000
MAX_DEPTH = 20
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_nodes(path: str) -> Node:
    source = display_name(path)
    with open_text(path) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    require_text(source, text)
    if text.startswith(">"):
        raise FileError(source, "this looks like FASTA, and not like a model")
    if len(text) > MAX_CHARACTERS:
        raise FileError(source, f"a model file may have at most {MAX_CHARACTERS:,} characters")
    # YAML takes neither stray bytes nor tabs as indentation; no value of a model needs them.
    text = text.encode(errors="replace").decode().expandtabs(4).replace("\xa0", " ")
    try:
        return _compose(source, text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        reason = " ".join(filter(None, (error.problem, error.context)))
        raise FileError(source, f"this is not valid YAML: {reason}", line) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise FileError(source, f"this is not valid YAML: {error.reason}", line) from None


def _compose(source: str, text: str) -> Node:
    """Like `yaml.compose`, which can be made to overflow the stack or to multiply aliases."""
    documents: list[Node] = []
    open_nodes: list[tuple[Node, str | None, int]] = [(SequenceNode("", documents), None, 0)]
    anchors: dict[str | None, tuple[Node, int]] = {}
    values = 0
    for event in yaml.parse(text, _LOADER):
        mark: Any = event.start_mark
        node: Node | None = None
        size = 1
        if isinstance(event, yaml.ScalarEvent):
            node = ScalarNode("", event.value, mark, mark, event.style)
            anchors[event.anchor] = node, 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise FileError(source, f"*{event.anchor} names no earlier value", mark.line + 1)
            node, size = anchors[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            kind = MappingNode if isinstance(event, yaml.MappingStartEvent) else SequenceNode
            open_nodes.append((kind("", [], mark, mark), event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            node, anchor, values_before = open_nodes.pop()
            if isinstance(node, MappingNode):
                node.value = list(zip(node.value[::2], node.value[1::2], strict=True))
            anchors[anchor] = node, values - values_before + 1
        if node is not None:
            open_nodes[-1][0].value.append(node)
            values += size
        if values > MAX_VALUES or len(open_nodes) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values, aliases included, and {MAX_DEPTH} levels"
            raise FileError(source, f"a model file may have at most {limits}", mark.line + 1)
    documents = [document for document in documents if document.value]
    if len(documents) != 1:
        raise FileError(source, "expected one model" if documents else "the file is empty")
    return documents[0]


def plain_data(node: Node, depth: int = 0) -> object:
    """The strings, numbers, lists and dicts that a node stands for."""
    if depth > MAX_DEPTH:
        raise ValueError(f"it has more than {MAX_DEPTH} levels")
    if isinstance(node, SequenceNode):
        return [plain_data(item, depth + 1) for item in node.value]
    if isinstance(node, MappingNode):
        return {
            str(plain_data(key, depth + 1)): plain_data(item, depth + 1) for key, item in node.value
        }
    assert isinstance(node, ScalarNode)
    tag = Resolver().resolve(ScalarNode, node.value, (not node.style, True))
    if tag.rpartition(":")[2] not in ("int", "float", "bool", "null"):
        return node.value
    return yaml.constructor.SafeConstructor().construct_object(ScalarNode(tag, node.value))
