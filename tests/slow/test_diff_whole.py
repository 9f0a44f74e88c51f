"""The default run of `gpusem diff`, with every structured edge case."""

import pytest
from differential import LATER_TARGETS, LATEST, TARGETS, assert_every_variant_agrees


@pytest.mark.parametrize("target", TARGETS + LATEST)
def test_every_evaluated_variant_agrees(target):
    assert_every_variant_agrees(target)


@pytest.mark.parametrize("target", [each for each in LATER_TARGETS if each not in LATEST])
def test_so_it_does_on_fewer_cases_of_the_other_chips(target):
    assert_every_variant_agrees(target, "--cases", "768")
