import ast

import pytest

from checks.inject_faults import Fault, read_faults


def test_every_fault_still_applies_and_names_a_test(checkout):
    faults = read_faults()
    assert len(faults) >= 30
    for name, fault in faults.items():
        source = (checkout / fault.file).read_text()
        assert ast.dump(ast.parse(fault.applied())) != ast.dump(ast.parse(source)), name
        file, _, node = fault.test.partition("::")
        assert f"def {node.partition('[')[0]}" in (checkout / file).read_text(), name


def test_a_fault_that_no_longer_applies_is_an_error():
    with pytest.raises(LookupError, match="0 times"):
        Fault("golden/arithmetic.py", "no such text", "", "").applied()
