"""Rate limits, kept in the web process's memory."""

import ipaddress
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

import limits
from django.http import HttpRequest

_limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.MemoryStorage())
_turns: WeakValueDictionary[tuple[str, ...], threading.Lock] = WeakValueDictionary()
_turns_lock = threading.Lock()


def allow(rate: str, *keys: str) -> bool:
    """Count one attempt against a rate such as "10/minute"."""
    return _limiter.hit(limits.parse(rate), *keys)


def has_room(rate: str, *keys: str) -> bool:
    """Whether one more would be allowed. Nothing is counted."""
    return _limiter.test(limits.parse(rate), *keys)


@contextmanager
def turn(*keys: str) -> Iterator[None]:
    """One thread at a time for these keys, so that room that was seen is still there when it is counted."""
    with _turns_lock:
        lock = _turns.setdefault(keys, threading.Lock())
    with lock:
        yield


def client(request: HttpRequest) -> str:
    """The sender's address, or its /64 network, all of which one IPv6 client commands."""
    address = str(request.META.get("REMOTE_ADDR", ""))
    try:
        ipv6 = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    if ipv6.ipv4_mapped:  # all of these lie in one such network
        return str(ipv6.ipv4_mapped)
    return str(ipaddress.IPv6Network((ipv6, 64), strict=False))
