"""Every GCN form has LLVM's register sets."""

import pytest
from gcn_sets import differences
from llvm_mc import assemble, first_of_each_kind, samples
from support import GENERATIONS, IS_THOROUGH, LATER_CHIPS, WAVE64, Target, gpusem


@pytest.mark.parametrize("chip", GENERATIONS + LATER_CHIPS + WAVE64)
def test_every_form_has_llvms_sets(chip):
    chosen = samples(chip) if chip in GENERATIONS or IS_THOROUGH else list(Target(chip).variants(1))
    assembled = zip(chosen, assemble(chip, [insn.text for insn in chosen]))
    texts = [insn.text for insn, theirs in assembled if theirs and theirs[1] == insn.bytes]
    wrong = differences(chip, gpusem("regs", "-t", chip, stdin="\n".join(texts)).stdout.splitlines())
    assert not wrong, first_of_each_kind(wrong)
    assert len(texts) > (8000 if chip in GENERATIONS else 1900)
