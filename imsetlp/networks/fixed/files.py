"""Reading and writing a discrete network in the file formats of other programs."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from imsetlp.data.files import contents, decoded, extension
from imsetlp.data.labels import listed
from imsetlp.data.writing import write_plain
from imsetlp.errors import InputError, located
from imsetlp.networks.fixed import bif, hugin, xml_formats
from imsetlp.networks.fixed.discrete import DiscreteNetwork
from imsetlp.networks.fixed.spelling import Rule, Spelling
from imsetlp.networks.fixed.xml_formats import XDSL_IDENTIFIERS, XMLBIF_LABELS


class _Format(NamedTuple):
    title: str
    text_of: Callable[[DiscreteNetwork], str]
    names: Rule
    states: Rule
    comment: str


_XML_COMMENT = "<!-- {} -->"
_XMLBIF = _Format("XMLBIF", xml_formats.format_xmlbif, XMLBIF_LABELS, XMLBIF_LABELS, _XML_COMMENT)
_XDSL = _Format("XDSL", xml_formats.format_xdsl, XDSL_IDENTIFIERS, XDSL_IDENTIFIERS, _XML_COMMENT)
_FORMATS = {
    ".bif": _Format("BIF", bif.format_bif, bif.NAMES, bif.STATES, "// {}"),
    ".net": _Format("NET", hugin.format_net, hugin.NAMES, hugin.STATES, "% {}"),
    ".xdsl": _XDSL,
    ".bifxml": _XMLBIF,
    ".xmlbif": _XMLBIF,
    ".xml": _XMLBIF,
}
NETWORK_EXTENSIONS = tuple(_FORMATS)


def read_network(path: str | os.PathLike[str]) -> DiscreteNetwork:
    """Read a discrete network in BIF, Hugin's NET, GeNIe's XDSL or XMLBIF.

    The content says which format the file has. It may be compressed.
    """
    with located(path):
        return network_in(contents(Path(path)))


def read_bif(path: str | os.PathLike[str]) -> DiscreteNetwork:
    """Read a discrete network from a .bif file, which may hold BIF or XMLBIF."""
    return read_network(path)


def network_in(content: bytes) -> DiscreteNetwork:
    text = decoded(content, None)
    if text.lstrip().startswith("<"):
        network = xml_formats.network_in_xml(xml_formats.xml_root(content))
    else:
        network = hugin.parse_net(text) if hugin.is_net(text) else bif.parse_bif(text)
    return Spelling.restoring(network, text).applied_to(network)


def write_network(
    network: DiscreteNetwork, path: str | os.PathLike[str], *, rename: bool = False
) -> None:
    """Write a discrete network, with every digit, in the format that the extension names.

    The extension is .bif, .net, .xdsl, or for XMLBIF .bifxml, .xmlbif or .xml. A name or a state
    that the format cannot hold is respelt, and a comment keeps the original for `read_network`.
    With `rename` there are no such comments, so the new spellings are final.

    >>> coin = DiscreteNetwork({"first toss": []}, {"first toss": "HT"}, {"first toss": [0.5, 0.5]})
    >>> write_network(coin, "coin.net")
    >>> read_network("coin.net").names
    ('first toss',)
    """
    _write(network, Path(path), _format_of(path), rename)


def write_bif(
    network: DiscreteNetwork, path: str | os.PathLike[str], *, rename: bool = False
) -> None:
    """As `write_network`, in BIF whatever the extension."""
    _write(network, Path(path), _FORMATS[".bif"], rename)


def respelling_note(
    states: Mapping[str, Iterable[str]], path: str | os.PathLike[str]
) -> str | None:
    """A line that tells the user which names and states other programs will see respelt."""
    form = _format_of(path)
    changes = Spelling.under(states, form.names, form.states).changes()
    if not (pairs := dict.fromkeys(f"{old[:60]!r} as {new[:60]}" for *_, new, old in changes)):
        return None
    return f"{path}: to suit {form.title}, other programs will see {listed(pairs)}."


def _format_of(path: str | os.PathLike[str]) -> _Format:
    if (suffix := extension(Path(path))) not in _FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(_FORMATS)}")
    return _FORMATS[suffix]


def _write(network: DiscreteNetwork, path: Path, form: _Format, rename: bool) -> None:
    spelling = Spelling.under(network.states, form.names, form.states)
    comments = [] if rename else map(form.comment.format, spelling.comments())
    lines = [form.text_of(spelling.applied_to(network)), *comments, ""]
    write_plain(path, "\n".join(lines).encode())
