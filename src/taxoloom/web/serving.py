"""Running the app under Uvicorn."""

import signal
import socket
from contextlib import suppress
from types import FrameType

import uvicorn

from taxoloom.errors import UserError
from taxoloom.web.app import create_app
from taxoloom.web.service import Service


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
    # Each connection inherits this. Without it, every reply on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def serve_on(listener: socket.socket, service: Service) -> None:
    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            # From now on a worker's end is no crash, and streams of events end.
            service.queue.closing = True
            super().handle_exit(sig, frame)

    # The access log would show the link's token.
    config = uvicorn.Config(
        create_app(service),
        access_log=False,
        log_level="warning",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    # Uvicorn raises its signal again when it has stopped, and the workers must be ended after that.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Server(config).run([listener])
