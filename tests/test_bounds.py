"""The tests that reach the kernels, again with every array access checked."""

from processes import ROOT, finish, output_of, script, start

CHECKED = {"NUMBA_BOUNDSCHECK": 1}
FILES = ["arguments", "building", "structure", "routes", "coverage", "parsers", "problems"]


def test_the_checks_are_on():
    code = """
        import numpy as np
        from treequery.kernels.gather import take
        try:
            take(np.zeros(5), np.full(5000, 5, np.int32))
        except IndexError:
            print("caught")
    """
    assert output_of(script(code, env=CHECKED)) == "caught"


def test_no_kernel_reads_out_of_bounds():
    paths = [ROOT / "tests" / f"test_{name}.py" for name in FILES]
    words = "-m", "pytest", "-xq", "-p", "no:cacheprovider"
    runs = [start(*words, *half, env=CHECKED) for half in (paths[::2], paths[1::2])]
    for status, out, err in list(map(finish, runs)):
        assert status == 0, out + err
