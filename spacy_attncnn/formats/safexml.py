"""Users' XML, parsed so that it cannot name other files or expand beyond its size."""

import re
from pathlib import Path
from typing import Any

from ..errors import InputError, needs_extra
from .source import MAX_JSON, open_text

# XML 1.1, which INCEpTION writes, allows control characters, and lxml does not.
_CONTROL = re.compile(rb"&#(?:x0*(?:[1-8bcef]|1[0-9a-f])|0*(?:[1-8]|1[124-9]|2\d|3[01]));", re.I)


def is_xml(path: Path, encoding: str = "utf-8") -> bool:
    with open_text(path, encoding) as file:
        return file.read(1000).lstrip().startswith("<")


def parse_xml(path: Path, encoding: str = "utf-8") -> Any:
    """The root element. The file's own declaration of an encoding holds, unless one is named."""
    with needs_extra("formats", "Cannot read XML"):
        from lxml import etree
    with open_text(path, encoding) as file:
        data = file.read(MAX_JSON + 1).encode(errors="surrogateescape")
    if len(data) > MAX_JSON:
        raise InputError(f"{path}: over {MAX_JSON:,} bytes. Split it.")
    recoded = None if encoding == "utf-8" else "utf-8"
    parser = etree.XMLParser(
        encoding=recoded, resolve_entities=False, load_dtd=False, no_network=True
    )
    try:
        root = etree.fromstring(_CONTROL.sub(b"&#32;", data.lstrip()), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: not valid XML: {error.msg}") from error
    declared = root.getroottree().docinfo.internalDTD
    if (declared is not None and declared.entities()) or any(True for _ in root.iter(etree.Entity)):
        raise InputError(f"{path}: XML entities such as &name; are not read. Write their text out.")
    return root


def xml_text(element: Any) -> str:
    """Without a DOCTYPE, so that a library may parse it again."""
    from lxml import etree

    return etree.tostring(element, encoding="unicode", with_tail=False)
