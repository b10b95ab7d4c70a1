"""Converting data from older formats. Used by the upgrade and by the readers of export files."""

import json
import re
from dataclasses import replace

from lorepath.base.canonical import is_absolute, remote_form
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import TANA_NODE
from lorepath.stores import meta
from lorepath.stores.protocol import MetaRows

# Match project names that format 2 parsed wrongly: from a git remote helper address such as
# `hg::https://...`, and from a URL that it took for a relative path.
_MISREAD_HELPER = re.compile(r"([a-z][a-z0-9+.-]*)/:(.+)")
_MISREAD_AS_FOLDER = re.compile(r"/([A-Za-z][\w+.:-]+):/(.+)")


def convert_memory(memory: MemoryRecord) -> MemoryRecord:
    """Convert a memory and its `earlier` revisions from an older format to the current one."""
    # Format 1 did not clear the origin of a mirrored node that the user adopted.
    if memory.mirror.gone and not ownership.is_node(memory):
        memory = replace(memory, origin=None)
    if fixed := fixed_projects(memory):
        earlier = [
            revision._replace(fields=revision.fields | {"project": fixed[name]})
            if (name := revision.fields.get("project")) in fixed
            else revision
            for revision in memory.earlier
        ]
        project = fixed.get(memory.project or "", memory.project)
        memory = replace(memory, project=project, earlier=earlier)
    return memory


def fixed_projects(memory: MemoryRecord) -> dict[str, str]:
    """Map each wrong project name in a memory or its `earlier` revisions to the right one."""
    names = [memory.project, *(revision.fields.get("project") for revision in memory.earlier)]
    return {name: fixed for name in names if name and (fixed := _fixed_project(name)) != name}


def newer_keeping_tana_details(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Return the newer of a stored memory and an exported one. The exported one wins a tie.

    Format 1 did not keep a Tana node's fields, status or order of children, and only Tana can
    supply them. So on a tie, any of those that the exported node lacks are kept from the stored
    one.
    """
    if stored.updated != given.updated or given.type != TANA_NODE:
        return stored if stored.updated > given.updated else given
    mirror = given.mirror._replace(
        fields=given.mirror.fields or stored.mirror.fields,
        children=given.mirror.children or stored.mirror.children,
    )
    return replace(given, mirror=mirror, status=given.status or stored.status)


def convert_meta(blobs: dict[str, str]) -> MetaRows:
    """Split the JSON blobs in which formats 1 to 3 kept each `meta` table into rows."""
    rows: MetaRows = {}
    for table in meta.TABLES:
        blob = json.loads(blobs.get(table.name) or "{}")
        if isinstance(blob, list):
            blob = dict.fromkeys(blob, True)
        elif blob and table == meta.TAKEN_OVER:
            blob = {blob.pop("path"): blob}
        elif table == meta.CHECKOUTS:
            blob = {_fixed_project(project): seen for project, seen in blob.items()}
        for name, value in blob.items():
            rows |= table.put(name, value)
    for name, text in blobs.items():
        kind, _, root = name.partition(":")
        if kind == meta.TANA_AGES.name and root:
            rows |= meta.TANA_AGES.put(root, json.loads(text))
    return rows


def _fixed_project(name: str) -> str:
    """Fix a project name that format 2 took from an unusual git remote.

    That format misread remote helpers and URLs without a path, and kept any password in them.
    """
    if ":" not in name and "@" not in name:
        return name
    address = name
    if found := _MISREAD_HELPER.fullmatch(name):
        address = f"{found[1]}::{found[2]}"
    elif is_absolute(name) and (found := _MISREAD_AS_FOLDER.search(name)):
        address = f"{found[1]}://{found[2]}"
    elif "@" not in name and "://" not in name:
        return name
    return remote_form(address) or name
