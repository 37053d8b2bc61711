"""N threads that sleep 5 ms at a time under a 30-frame stack, and 200 that never wake.

Prints its own CPU seconds."""

import sys
import threading
import time

SECONDS = 4


def descend(depth: int) -> None:
    if depth > 0:
        descend(depth - 1)
        return
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        sum(range(2000))
        time.sleep(0.005)


def main() -> None:
    never = threading.Event()
    for _ in range(200):
        threading.Thread(target=never.wait, daemon=True).start()
    waiting = [threading.Thread(target=descend, args=[30]) for _ in range(int(sys.argv[1]))]
    for thread in waiting:
        thread.start()
    for thread in waiting:
        thread.join()
    print(time.process_time())


if __name__ == "__main__":
    main()
