"""Events of the Universal providers, which `dotnet-trace collect-linux` writes to nettrace 6."""

from .event import Event, pack, utf8, varuint
from .nettrace import ARRAY, CHAR8, VARUINT

SYSTEM = "Universal.System"
EVENTS = "Universal.Events"
JIT_MAPPING = "/memfd:doublemapper (deleted)"


def _event(provider, number, name, **values):
    fields = tuple((key, VARUINT if isinstance(value, int) else (ARRAY, CHAR8)) for key, value in values.items())
    parts = tuple(varuint(value) if isinstance(value, int) else pack("H", len(utf8(value))) + utf8(value)
                  for value in values.values())
    return Event(provider, number, None, parts, name, fields)


def existing_process(name, namespace_id=0):
    return _event(SYSTEM, 0, "ExistingProcess", NamespaceId=namespace_id, Name=name, NamespaceName="Unknown")


def process_create(name, namespace_id=0):
    return existing_process(name, namespace_id).but(id=1, name="ProcessCreate")


def process_exit():
    return _event(SYSTEM, 2, "ProcessExit")


def mapping(number, start, end, path, offset=0, metadata=0):
    return _event(SYSTEM, 3, "ProcessMapping", Id=number, StartAddress=start, EndAddress=end, FileOffset=offset,
                  FileName=path, MetadataId=metadata)


def symbol(number, mapping_id, start, end, name):
    """Addresses are absolute, and `end` is the last byte."""
    return _event(SYSTEM, 4, "ProcessSymbol", Id=number, MappingId=mapping_id, StartAddress=start, EndAddress=end,
                  Name=name)


def mapping_metadata(number, symbols="{}", version="{}"):
    """Both texts are JSON."""
    return _event(SYSTEM, 5, "ProcessMappingMetadata", Id=number, SymbolMetadata=symbols, VersionMetadata=version)


def cpu(value=1):
    return _event(EVENTS, 1, "cpu", Value=value)


def cswitch(value):
    return _event(EVENTS, 2, "cswitch", Value=value)
