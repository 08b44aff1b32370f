"""A simulated worker for trun: it gives back each shard as it came, unless a rule says otherwise.

Usage: worker.py [log=FILE] [WHO:SHARD:ACTION]...

WHO is HOST, HOST/SLOT or *, and SHARD an index or *. The log gets a line "HOST/SLOT PID SHARD" as
each shard is begun. The actions of all rules that match are taken in order:

    sleep=SECONDS   await=FILE   touch=FILE   say=TEXT
    once=FILE       skip the rules that follow, unless this is the first to make the file
    crash, hang     after half of the result
    garbage, double, renumber, miscount

It imports little, as the time that many take to start is part of what is measured with it.
"""

import os
import struct
import sys
import time
import zlib

HOST = os.environ["TRUN_HOST"]
NAME = f"{HOST}/{os.environ['TRUN_SLOT']}"


def emit(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def next_block() -> bytes:
    header = sys.stdin.buffer.read(64)
    if len(header) < 64:
        sys.exit(1)
    (size,) = struct.unpack_from("<Q", header, 8)
    return header + sys.stdin.buffer.read(size + -size % 64)


def bumped(block: bytes, field: int) -> bytes:
    """A block without a body, with one field greater by 1 and a checksum to match."""
    fields = list(struct.unpack_from("<8s6QI", block))
    fields[2 + field] += 1
    head = struct.pack("<8s6QI", *fields)
    return head + struct.pack("<I", zlib.crc32(head))


def is_first(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        return False
    return True


def act(action: str, value: str, shard: list[bytes]) -> list[bytes]:
    if action == "sleep":
        time.sleep(float(value))
    elif action == "await":
        while not os.path.exists(value):
            time.sleep(0.02)
    elif action == "touch":
        is_first(value)
    elif action == "say":
        print(value, file=sys.stderr, flush=True)
    elif action in ("crash", "hang"):
        whole = b"".join(shard)
        emit(whole[: len(whole) // 2])
        if action == "hang":
            time.sleep(600)
        os.kill(os.getpid(), 9)
    else:
        return {
            "garbage": shard[:1] + [b"oops\n" * 20] + shard[1:],
            "double": shard * 2,
            "renumber": [bumped(shard[0], 1), *shard[1:-1], bumped(shard[-1], 0)],
            "miscount": [*shard[:-2], bumped(shard[-2], 0), shard[-1]],
        }[action]
    return shard


def serve(shard: list[bytes], rules: list[str]) -> None:
    index = str(struct.unpack_from("<Q", shard[0], 24)[0])
    for rule in rules:
        if rule.startswith("log="):
            with open(rule[4:], "a", encoding="utf-8") as log:
                log.write(f"{NAME} {os.getpid()} {index}\n")
            continue
        who, which, step = rule.split(":", 2)
        action, _, value = step.partition("=")
        if who not in ("*", HOST, NAME) or which not in ("*", index):
            continue
        if action != "once":
            shard = act(action, value, shard)
        elif not is_first(value):
            break
    emit(b"".join(shard))


def main() -> None:
    emit(next_block())
    while not (block := next_block()).startswith(b"end\0"):
        shard = [block]
        while not shard[-1].startswith(b"seal\0"):
            shard.append(next_block())
        serve(shard, sys.argv[1:])
    emit(block)


if __name__ == "__main__":
    main()
