import decimal
import math
import random
import re
import struct
import sys

import pytest

import treequery as tq
from parsers import NEXUS, TREES, check_integers, check_newick, parse, printed
from treequery.io import contest

NUMBERS = [b"0", b"7", b"-1", b"+12", b"007", b"1234567", b"12345678", b"123456789"]
NUMBERS += [b"%d" % n for n in (2**63 - 1, -(2**63), 10**18)]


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


@pytest.mark.parametrize("seeds", [TREES, NEXUS])
def test_newick_and_nexus(seeds):
    rng, alphabet = random.Random(0), b"(),:;[]'\" \n#1e-.A\0\xff&={}\\/"
    texts = (mutated(rng.choice(seeds), rng, alphabet) for _ in range(700))
    assert 100 < sum(map(check_newick, texts)) < 650


def hard_floats(rng):
    numbers = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(3000)]
    numbers += [round(rng.random(), rng.randrange(18)) for _ in range(3000)]
    numbers += [2.0**k for k in range(-1074, 1024)] + [float(f"1e{k}") for k in range(-323, 309)]
    numbers += [math.nextafter(x, side) for x in numbers[-2700:] for side in (0, math.inf)]
    return [x for x in numbers if math.isfinite(x)] + [sys.float_info.max, 0.0]


def test_lengths_are_the_nearest_floats():
    rng = random.Random(0)
    numbers = hard_floats(rng)
    texts = [*map(repr, numbers), "9007199254740993", "1e-400", "0e999", "0." + "0" * 400 + "1e401"]
    texts += [f"{rng.random():.{rng.randrange(30)}f}" for _ in range(3000)]
    with decimal.localcontext(prec=800):
        for x in rng.sample(numbers[:-2], 1000):  # halfway between two floats, and just beside
            half = (decimal.Decimal(x) + decimal.Decimal(math.nextafter(x, 0))) / 2
            texts += [f"{half:e}", f"{half:.17e}", f"{half:.19e}", f"{half.next_plus():e}"]
    tree = parse(bytearray(f"(:{',:'.join(texts)});".encode()))
    assert tree.lengths[1:].tolist() == list(map(float, texts))


def test_lengths_are_written_exactly_and_with_the_fewest_digits():
    numbers = hard_floats(random.Random(1))
    star = tq.Tree.from_parents([-1] + [0] * len(numbers), [math.nan, *numbers])
    texts = re.findall(":([^,)]*)", printed(star).decode())
    assert list(map(float, texts)) == numbers
    for text, number in zip(texts, numbers, strict=True):
        if sys.float_info.min < abs(number) < 2**53:
            expected = re.sub(r"\.0$|(?<=e-)0", "", repr(number))
            assert len(text) == len(expected)
