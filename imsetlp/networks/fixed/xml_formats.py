"""Networks in XML: XMLBIF 0.3, which Weka and JavaBayes use, and GeNIe's XDSL."""

import re
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, indent, tostring

import numpy as np

from imsetlp.errors import InputError
from imsetlp.networks.fixed.declarations import Declarations, positions, rows_of
from imsetlp.networks.fixed.discrete import DiscreteNetwork
from imsetlp.networks.fixed.spelling import Rule

# Readers trim white space and join its runs, and XML cannot hold control characters.
_VISIBLE = r"[^\s\x00-\x1f\ufffe\uffff]"
XMLBIF_LABELS = Rule(rf"{_VISIBLE}+(?: {_VISIBLE}+)*", _VISIBLE)
XDSL_IDENTIFIERS = Rule(r"[A-Za-z][A-Za-z0-9_]*", r"[A-Za-z0-9_]", ignores_case=True)

_NODE_WIDTH, _NODE_HEIGHT, _MARGIN = 100, 40, 20
# Up to this version aGrUM's XDSL has the first parent changing fastest, and GeNIe's has the last.
_LAST_KNOWN_AGRUM = (3, 3)


def format_xmlbif(network: DiscreteNetwork) -> str:
    root = Element("BIF", VERSION="0.3")
    body = SubElement(root, "NETWORK")
    _add(body, "NAME", "unknown")
    place = positions(network)
    for name, states in network.states.items():
        variable = SubElement(body, "VARIABLE", TYPE="nature")
        _add(variable, "NAME", name)
        _add(variable, "OUTCOME", *states)
        _add(variable, "PROPERTY", f"position = {place[name]}")
    for name, parents in network.parents.items():
        definition = SubElement(body, "DEFINITION")
        _add(definition, "FOR", name)
        _add(definition, "GIVEN", *parents)
        _add(definition, "TABLE", " ".join(rows_of(network, name)))
    return _text_of(root)


def format_xdsl(network: DiscreteNetwork) -> str:
    root = Element("smile", version="1.0", id="unknown")
    nodes, extensions = SubElement(root, "nodes"), SubElement(root, "extensions")
    drawing = SubElement(extensions, "genie", version="1.0", app="imsetlp", name="unknown")
    place = positions(network)
    for name in network.dag.topological_order:  # GeNIe needs the parents first.
        table = SubElement(nodes, "cpt", id=name)
        table.extend(Element("state", id=state) for state in network.states[name])
        if parents := network.parents[name]:
            _add(table, "parents", " ".join(parents))
        _add(table, "probabilities", " ".join(rows_of(network, name)))
        drawing.append(_drawn_node(name, *place[name]))
    return _text_of(root)


def _drawn_node(name: str, x: int, y: int) -> Element:
    node, left, top = Element("node", id=name), x + _MARGIN, y + _MARGIN
    _add(node, "name", name)
    SubElement(node, "interior", color="ffffff")
    SubElement(node, "outline", color="000000")
    SubElement(node, "font", color="000000", name="Arial", size="8")
    _add(node, "position", f"{left} {top} {left + _NODE_WIDTH} {top + _NODE_HEIGHT}")
    return node


def _add(owner: Element, tag: str, *texts: str) -> None:
    for text in texts:
        SubElement(owner, tag).text = text


def _text_of(root: Element) -> str:
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode")


def xml_root(content: bytes) -> Element:
    """The document, with its tags in lower case and out of their namespaces."""
    try:
        root = fromstring(content.lstrip())
    except (ParseError, LookupError, ValueError) as error:  # The last two are for encodings.
        raise InputError(f"it is not well-formed XML ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def network_in_xml(root: Element) -> DiscreteNetwork:
    if root.tag not in ("bif", "smile"):
        raise InputError(f"its XML holds a <{root.tag}>, which is neither XMLBIF nor XDSL")
    return _from_xmlbif(root) if root.tag == "bif" else _from_xdsl(root)


def _from_xmlbif(root: Element) -> DiscreteNetwork:
    declared = Declarations()
    for variable in root.iterfind("network/variable"):
        name, kind = variable.findtext("name", "").strip(), variable.get("TYPE", "nature")
        if kind.lower() in ("decision", "utility"):
            raise InputError(f"{name!r} is a {kind} node, and only chance nodes can be read")
        declared.add_variable(name, _texts(variable, "outcome") or _texts(variable, "value"))
    # Versions before 0.3 say <PROBABILITY> and <VALUE>.
    for table in (*root.iterfind("network/definition"), *root.iterfind("network/probability")):
        name, cells = table.findtext("for", "").strip(), table.findtext("table", "").split()
        declared.add_table(name, _texts(table, "given"), cells)
    return declared.network()


def _from_xdsl(root: Element) -> DiscreteNetwork:
    if root.find("dynamic") is not None:
        raise InputError("it is a dynamic network; unroll it in GeNIe first")
    declared, nodes = Declarations(), root.findall("nodes/*")
    for node in nodes:
        if node.tag not in ("cpt", "deterministic"):
            raise InputError(
                f"{node.get('id')!r} is a {node.tag} node; in GeNIe, change its type to "
                "'Chance - General'"
            )
        states = [state.get("id", "") for state in node.iterfind("state")]
        declared.add_variable(node.get("id", ""), states)
    for node in nodes:
        name, parents = node.get("id", ""), node.findtext("parents", "").split()
        if len(parents) > 1 and _has_parents_reversed(root):
            parents.reverse()
        if node.tag == "cpt":
            declared.add_table(name, parents, node.findtext("probabilities", "").split())
        else:
            outcomes = node.findtext("resultingstates", "").split()
            cells = [[state == outcome for state in declared.states[name]] for outcome in outcomes]
            declared.add_table(name, parents, np.array(cells, np.float64))
    return declared.network()


def _has_parents_reversed(root: Element) -> bool:
    writer = " ".join(genie.get("app", "") for genie in root.iterfind("extensions/genie"))
    if not (found := re.search(r"aGrUM (\d+)\.(\d+)", writer)):
        return False
    if tuple(map(int, found.groups())) > _LAST_KNOWN_AGRUM:
        raise InputError(f"the order of the tables of {writer} is not known; save it as .bifxml")
    return True


def _texts(owner: Element, tag: str) -> list[str]:
    return [(element.text or "").strip() for element in owner.iterfind(tag)]
