"""Ask whether a server can be reached, without waiting long on one that never answers."""

import http.client
import queue
import threading
import urllib.request

PATIENCE = 10.0  # seconds


def why_unreachable(url: str) -> str | None:
    outcome: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def ask() -> None:
        try:
            urllib.request.urlopen(url, timeout=PATIENCE).close()
            outcome.put(None)
        except (OSError, ValueError, http.client.HTTPException) as error:
            outcome.put(f"{url} cannot be reached ({getattr(error, 'reason', error)})")

    # A socket's timeout omits the name look-up, and starts anew for each address of a host.
    threading.Thread(target=ask, daemon=True).start()
    try:
        return outcome.get(timeout=PATIENCE)
    except queue.Empty:
        return f"{url} cannot be reached (no answer in {PATIENCE:g} s)"
