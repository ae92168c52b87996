import numpy as np
import pytest

from naive import Naive, aggregate
from processes import command, finish
from shapes import SHAPES, parents_of

SAMPLES = [
    ("climb", "6/5 6 1 7 5 2/2 1/3 1/4 2/5 2/6 3/3/4 3/6 2/6 3", "0 0 4"),
    ("climb", "2/2 1/2 1/1/2 1", "0"),
    ("climb", "3/2 1 1/2 1/3 2/1/3 524289", "1"),
    ("merchant", "4/1 5 3 2/1 3/3 2/3 4/4/1 2/1 4/2 1/3 2", "4 2 0 2"),
    ("merchant", "2/-5 1/1 2/1/1 2", "6"),
    ("hotels", "4/1 4/1 2/2 3/3/1 4/1 3/2 3", "2 1 2"),
    ("hotels", "5/1 2/1 3/2 4/3 5/1/4 5", "2"),
    ("hotels", "9/1 2/1 3/1 4/2 5/3 6/4 7/5 8/6 9/1/2 9", "3"),
    ("hotels", "1/1/1 1", "0"),
    ("merchant", "1/7/0", ""),
    ("merchant", f"2/{-(2**62)} {2**62 - 1}/1 2/1/1 2", str(2**63 - 1)),
]


@pytest.mark.parametrize("line_end", ["\n", " \r\n\r\n", "\t"])
@pytest.mark.parametrize(("problem", "given", "expected"), SAMPLES)
def test_samples(cli, write, problem, given, expected, line_end):
    outcome = cli("solve", problem, write("in", given.replace("/", line_end)))
    assert outcome == (0, "".join(f"{answer}\n" for answer in expected.split()), "")


def test_standard_input():
    assert finish(command("solve", "merchant"), "2 3 8 1 2 1 1 2") == (0, "5\n", "")


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "forest"])
def test_against_brute_force(cli, write, shape):
    rng, n = np.random.default_rng(1), 300
    naive = Naive(parents_of(shape, n, rng))
    values, queries = rng.integers(-(2**40), 2**40, n).tolist(), rng.integers(0, n, (40, 2))
    edges = rng.permutation([[x + 1, naive.parents[x] + 1] for x in range(1, n)])
    for problem, twin in {
        "climb": lambda x, k: aggregate("max_rise", naive.to_root(x)[: k + 1], values, False)[0],
        "merchant": lambda u, v: aggregate("max_rise", naive.path(u, v), values, False)[0],
        "hotels": lambda u, v: naive.radius([u, v]),
    }.items():
        numbers = [n, *values * (problem != "hotels"), *edges.flat, 40, *(queries + 1).flat]
        outcome = cli("solve", problem, write("in", " ".join(map(str, numbers))))
        assert outcome.out.split() == [str(twin(*query)) for query in queries]


@pytest.mark.parametrize(
    ("problem", "given", "message"),
    [
        ("merchant", "", "ends early"),
        ("merchant", "2/1 2/1 2/2/1 2/1", "line 6 (number 10 of the input): the input ends early"),
        ("merchant", "2/1 x/1 2/0", "line 2 (number 3 of the input): expected an integer"),
        ("merchant", "2/1 2.5/1 2/0", "'2.5'"),
        ("merchant", f"2/1 {2**63}/1 2/0", "fits 64 bits"),
        ("merchant", f"2/{-(2**63)} 5/1 2/1/1 2", "overflows"),
        ("merchant", "2/1 2/1 3/0", "line 3 (number 5 of the input): the end of an edge"),
        ("merchant", "2/1 2/1 2/1/0 1", "line 5 (number 7 of the input): a query's node"),
        ("merchant", "2/1 2/1 2/1/1 2/9", "line 6 (number 9 of the input): the input goes on"),
        ("climb", "2/1 2/2 1/1/2 0", "k must be at least 1"),
        ("hotels", "0/0", "at least 1"),
        ("hotels", "2/1 2/-1", "at least 0"),
        ("hotels", f"{10**18}/1 2", "ends early"),
        ("hotels", f"2/1 2/{2**63 - 1}/1 2", "ends early"),
        ("hotels", "4/1 2/2 3/3 1/0", "line 4 (number 6 of the input): the edges are not a tree"),
        ("hotels", "4/2 3/3 4/4 2/0", "line 4 (number 6 of the input): the edges are not a tree"),
        ("hotels", "3/1 2/2 1/0", "is repeated"),
        ("hotels", "2/2 2/0", "line 2"),
    ],
)
def test_bad_input_is_one_message_with_its_place(cli, write, problem, given, message):
    refusal = cli("solve", problem, write("in", given.replace("/", "\n"))).refusal
    assert message in refusal and refusal.count("\n") == 1
