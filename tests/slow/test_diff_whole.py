"""The default run of `gpusem diff`, with every structured edge case."""

import pytest
from differential import TARGETS, assert_every_variant_agrees


@pytest.mark.parametrize("target", TARGETS)
def test_every_evaluated_variant_agrees(target):
    assert_every_variant_agrees(target)
