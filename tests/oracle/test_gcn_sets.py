"""Every GCN form has LLVM's register sets."""

import pytest
from gcn_sets import differences
from llvm_mc import assemble, first_of_each_kind, samples
from support import GENERATIONS, gpusem


@pytest.mark.parametrize("chip", GENERATIONS)
def test_every_form_has_llvms_sets(chip):
    texts = [insn.text for insn in samples(chip)]
    texts = [text for text, theirs in zip(texts, assemble(chip, texts)) if theirs]
    wrong = differences(chip, gpusem("regs", "-t", chip, stdin="\n".join(texts)).stdout.splitlines())
    assert not wrong, first_of_each_kind(wrong)
    assert len(texts) > 8000
