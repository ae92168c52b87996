"""`make test` runs the tests that reach kernels again, with every index checked."""

from processes import output_of, script


def test_the_checks_can_be_turned_on():
    code = """
        import sys, numpy as np
        from treequery.kernels.gather import take
        try:
            take(np.zeros(5), np.full(5000, 5, np.int32))
        except IndexError:
            print("caught", "numba" in sys.modules)
    """
    runs = [output_of(script(code, env={"NUMBA_BOUNDSCHECK": 1})) for _ in range(2)]
    assert runs[0].startswith("caught") and runs[1] == "caught False"
