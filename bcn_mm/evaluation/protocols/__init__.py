"""One module a protocol, named after it and imported only when it is asked for."""

from bcn_mm.core.registry import Registry

PROTOCOLS: Registry[type] = Registry("protocol", __name__)
