"""GCN text and bytes are llvm-mc's, in both directions."""

import functools
import random
import re

import pytest
from llvm_mc import assemble, disassemble, first_of_each_kind, samples
from support import GENERATIONS, Target

# Before gfx8, LLVM takes an inline integer here in the short encoding only.
WITHOUT_F16 = r"v_cvt_f32_f16_e64 v\d+, [-|neg(]*\d"
# LLVM 22 keeps M0 from these, as the manuals do not; and it reads this immediate as 0 though it prints it so.
NOT_ASSEMBLED = r"v_read(first)?lane_b32 m0|s_setreg_imm32_b32 .*\."


def as_llvm_has_it(text):
    """It drops the suffix of an instruction without operands, which then reads as another encoding."""
    return re.sub(r"^(v_nop|v_clrexcp)_\w+", r"\1", text)


@pytest.mark.parametrize("chip", GENERATIONS)
def test_every_form_has_llvms_text_and_bytes(chip):
    target, wrong = Target(chip), []
    for insn, theirs in zip(samples(chip), assemble(chip, [insn.text for insn in samples(chip)])):
        if not theirs and re.match(WITHOUT_F16, insn.text) and chip != "gfx803":
            continue
        if theirs != (as_llvm_has_it(insn.text), insn.bytes) and not re.match(NOT_ASSEMBLED, insn.text):
            wrong.append(f"{insn.text} {insn.bytes.hex()}, but {theirs and (theirs[0], theirs[1].hex())}")
        parsed, decoded = target.parse(insn.text), target.decode(insn.bytes)
        # On gfx8, v_mul_lo_i32 is another name of v_mul_lo_u32.
        known_as = insn.text.replace("v_mul_lo_i32", "v_mul_lo_u32") if chip == "gfx803" else insn.text
        if not (parsed and decoded and (parsed.bytes, decoded.text) == (insn.bytes, known_as)):
            wrong.append(f"{insn.text} comes back as {parsed and parsed.text}, {decoded and decoded.text}")
    assert not wrong, first_of_each_kind(wrong)
    compared = sum(not re.match(f"{WITHOUT_F16}|{NOT_ASSEMBLED}", insn.text) for insn in samples(chip))
    assert compared >= (14000 if chip == "gfx803" else 9000)


@functools.cache
def foreign_texts():
    """Other generations' samples, and what LLVM makes of gfx8's bytes with some bits flipped."""
    chance = random.Random(1)
    codes = []
    for insn in samples("gfx803"):
        flips = sum({1 << chance.randrange(8 * len(insn.bytes)) for _ in range(2)})
        codes.append((insn.word ^ flips).to_bytes(len(insn.bytes), "little"))
    return sorted({*disassemble(codes), *(insn.text for chip in GENERATIONS for insn in samples(chip))})


# Where the library and LLVM do not accept the same.
DEPARTURES = [
    WITHOUT_F16,
    NOT_ASSEMBLED,
    r"^v_cvt_f32_f16_e32 .*\.",  # before gfx8, LLVM takes an f16 constant for the inline f32
    r"^image_",  # the sizes and masks that go together are not policed
    r"xnack_mask|attr(3[3-9]|[4-6]\d)",  # LLVM has the first only on gfx801 and gfx810, and 33 attributes
    r"src_flat_scratch",  # its disassembler has this name, and its assembler does not
    r"^exp .*off.* compr",  # LLVM enables both halves of a pair, or neither
    r"RESERVED_6|SNORM_OGL",  # a name from another generation is taken for its number
    r"^v_div_scale.* clamp",  # before gfx8, LLVM drops it
    r"_f64\S* .*0\.159",  # before gfx8, LLVM cuts it to 32 bits
    r"0\.159.*lit|lit.*0\.159",  # before gfx8, LLVM drops one of two literals
]


@pytest.mark.parametrize("chip", GENERATIONS)
def test_the_parser_accepts_and_refuses_as_llvm_does(chip):
    target, wrong, texts = Target(chip), [], foreign_texts()
    results = assemble(chip, texts)
    for text, theirs in zip(texts, results):
        ours = target.parse(text)
        if (ours and ours.bytes) != (theirs and theirs[1]) and not re.search("|".join(DEPARTURES), text):
            wrong.append(f"{text}: {ours and ours.bytes.hex()}, but {theirs and theirs[1].hex()}")
    assert not wrong, first_of_each_kind(wrong)
    compared = sum(not re.search("|".join(DEPARTURES), text) for text in texts)
    assert compared >= 26000
    assert 500 < results.count(None) < len(texts) - 10000
