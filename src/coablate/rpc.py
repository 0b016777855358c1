"""What both ends of a call must agree on."""

MAX_MESSAGE_BYTES = 32 * 2**20

_MESSAGE_LIMITS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
]
CLIENT_OPTIONS = [
    *_MESSAGE_LIMITS,
    # Together these notice a frozen server in 15 seconds.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 5_000),
    ("grpc.keepalive_timeout_ms", 5_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A lab's web proxy must not be handed calls to its own machines.
    ("grpc.enable_http_proxy", 0),
]
SERVER_OPTIONS = [
    *_MESSAGE_LIMITS,
    # Without it the client's pings end healthy streams with "Too many pings".
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    # Without it two servers share a port silently.
    ("grpc.so_reuseport", 0),
]


def full_name(service: str) -> str:
    return f"coablate.v1.{service.capitalize()}Service"
