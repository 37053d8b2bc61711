"""As workload.c, for Python: calls and generators under a 30-frame stack."""

import statistics
import time

ROUNDS = 8000


def descend(depth: int) -> int:
    return descend(depth - 1) + 1 if depth > 0 else sum(i * i for i in range(2000))


def main() -> None:
    taken = []
    start = now = time.perf_counter()
    for _ in range(ROUNDS):
        descend(30)
        before, now = now, time.perf_counter()
        taken.append(now - before)
    print(now - start, ROUNDS * statistics.median(taken))


if __name__ == "__main__":
    main()
