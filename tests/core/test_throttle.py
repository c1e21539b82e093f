import pytest

from knoblab_core import throttle


@pytest.mark.parametrize(
    ("address", "client"),
    [
        ("192.0.2.7", "192.0.2.7"),
        ("::ffff:192.0.2.7", "192.0.2.7"),  # as a proxy that listens on IPv6 names an IPv4 sender
        ("2001:db8:0:1:a:b:c:d", "2001:db8:0:1::/64"),
        ("localhost", "localhost"),
    ],
)
def test_a_client_is_an_ipv4_address_or_an_ipv6_network(rf, address, client):
    assert throttle.client(rf.get("/", REMOTE_ADDR=address)) == client
