import random
import struct

import pytest

from parsers import check_integers, check_newick, parse
from treequery.io import contest

NUMBERS = [b"0", b"7", b"-1", b"+12", b"007", b"1234567", b"12345678", b"123456789"]
NUMBERS += [b"%d" % n for n in (2**63 - 1, -(2**63), 10**18)]
TREES = [b"((A:1,'b''c':2e-3)90:.5,[x](#1,),A)r;", b'(\n"a b" : -1 ,B[[c]]:NA):0;', b"(,(,));"]


def mutated(content, rng, alphabet):
    content = bytearray(content)
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(content) + 1)
        content[at : at + rng.choice([0, 1, 1, 99])] = rng.choices(alphabet, k=rng.randrange(3))
    return bytes(content)


@pytest.mark.parametrize("task_bytes", [5, 1 << 20])
def test_integers(task_bytes, monkeypatch):
    monkeypatch.setattr(contest, "_BYTES_PER_TASK", task_bytes)
    rng = random.Random(0)
    texts = (b" ".join(rng.choices(NUMBERS, k=rng.randrange(8))) for _ in range(1500))
    accepted = [check_integers(mutated(text, rng, b"0189 \t\r\n-+.:/\0\xff")) for text in texts]
    assert 300 < sum(accepted) < 1400


def test_newick():
    rng = random.Random(0)
    texts = (mutated(rng.choice(TREES), rng, b"(),:;[]'\" \n#1e-.A\0\xff") for _ in range(1500))
    assert 300 < sum(map(check_newick, texts)) < 1400


def test_lengths_are_the_nearest_floats():
    rng = random.Random(0)
    numbers = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(3000)]
    texts = [repr(x) for x in numbers if 1e-300 < abs(x) < 1e300]
    texts += [f"{rng.random():.{rng.randrange(17)}f}" for _ in range(3000)]
    tree = parse(bytearray(f"(:{',:'.join(texts)});".encode()))
    assert tree.lengths[1:].tolist() == list(map(float, texts))
