"""From gfx9 on, too, text and bytes are llvm-mc's, in both directions. GPUSEM_GCN_SAMPLES=100 tries more."""

import csv
import random
import re

import pytest
from llvm_mc import assemble, disassemble, first_of_each_kind, samples
from support import LATER_CHIPS, ROOT, WAVE64, Target, gpusem

# Forms of which LLVM has no text that comes back the same.
UNSPELT = [
    r"^v_(nop|clrexcp|pipeflush)",  # it drops the suffix of an instruction without operands
    r"^v_mul_lo_i32",  # on gfx9, another name of v_mul_lo_u32
    r"^s_version",  # its assembler prints a number where its disassembler prints names
]
# Where the library and LLVM do not take the same operands.
DEPARTURES = [
    *UNSPELT,
    # LLVM's assembler refuses, or changes, what its disassembler prints.
    r"[|(-]lit\(|-null",
    r"_f64.*[|(]0x|_mix.*0x\w{5}",  # a literal under modifiers; a whole word for a mixed source
    r"_[biu]16.*(sdwa|dpp).*0\.159|^(s_\w+_f16|v_cvt_pk_f32_..8|v_cndmask_b16).*0x",  # 16-bit constants
    r"^v_dot2(acc|c).*lit|^v_ldexp_f16.*0x|^v_cmpx?_class_f16.*(lit|neg)|^v_wmma_i32.*0\.159",
    r"^(v_accvgpr_write|s_rfe|s_setpc).* src_|^s_\w*load_b96 ttmp",  # registers that it has not listed there
    r"_[biu]16(_e64)? .*(0x|lit).*(0x|lit)|^v_align.*0x.*0x",  # a 16-bit source that shares its literal
    r"^v_fmac_f16.*op_sel",  # the addend's entry, which has no bit
    r"NT_RETURN scope:SCOPE_SYS",  # it takes that for a bypass
    r"^v_(dual_.*cndmask|div_fmas).*vcc|^v_dual_.*vcc_lo.*cndmask",  # vcc_lo and VCC count as two
    r"^v_read(first)?lane_b32 m0|^s_setreg_imm32_b32 .*\.",
    # It drops a bit of some atomics, or lacks their forms with accumulators.
    r"buffer_atomic.* dlc|atomic_\w*f\d\d .* (scc|sc1)|atomic_\w*add_b?f\d\d a",
    r"^exp .*off.* compr",  # it enables both halves of a pair, or neither
    r"^v_pk_fmac_f16(_sdwa|.* -?\d\.|.*lit)",  # it has an f16's modifiers, and from gfx11 no inline floats
    r"^v_mfma_scale.*, -?[\d.]+(,| op_sel)",  # it takes no inline scale; the manual does
    # The library does not check an image's sizes and masks, attributes above 32, or a C that overlaps D.
    r"^image_|attr(3[3-9]|[4-6]\d)|^v_mfma\S+ .\[0:\d+\],.*, .\[[12]?\d:\d+\]( |$)",
    r"^v_dual.* (?P<both>v\d+)\b.*::.* (?P=both)\b",  # gfx12 may read a register twice, as later LLVMs know
    # LLVM takes these, which mean nothing.
    r"src_flat_scratch|^v_dual.*lds_direct|^s_movrel.*(src_|, -?\d|lit)|^v_cmp\S+ src_|^v_read\S+ src_",
    r"^s_\w*(load|store|probe|prefetch|atomic|discard).* null,|^(global|scratch)_.* exec\b",
    r"^v_cmpx?_class.*, [-|]|^v_(align|interp).*(op_sel|clamp)",
    r"^v_s?wmma\w+_iu.*neg_..:\[.,.,1|_[iu]16 .*clamp|^v_s?wmma.*op_sel_hi|^global_(inv|wb).* th:",
]
departs = re.compile("|".join(DEPARTURES)).search


def without_low_halves(text):
    """LLVM leaves out .l where some unused bits are set."""
    return text.replace(".l", "")


def test_each_chip_has_llvms_mnemonics():
    with open(ROOT / "tests" / "data" / "amd-mnemonics.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 2117
    for chip in rows[0].keys() - {"mnemonic"}:
        spelt = (name for insn in samples(chip) for name in re.findall(r"(?:^|:: )(\w+)", insn.text))
        ours = {re.sub("(_e32|_e64|_sdwa|_dpp)+$", "", name) for name in spelt}
        assert ours ^ {row["mnemonic"] for row in rows if row[chip]} <= {"v_mul_lo_i32"}, chip


@pytest.mark.parametrize("chip", LATER_CHIPS + WAVE64)
def test_every_form_has_llvms_text_and_bytes(chip):
    target, wrong, agreed = Target(chip), [], set()
    for insn, theirs in zip(samples(chip), assemble(chip, [insn.text for insn in samples(chip)])):
        parsed, decoded = target.parse(insn.text), target.decode(insn.bytes)
        known_as = insn.text.replace("v_mul_lo_i32", "v_mul_lo_u32") if "gfx9" in chip else insn.text
        if not (parsed and decoded and (parsed.text, decoded.text) == (insn.text, known_as)):
            wrong.append(f"{insn.text} comes back as {parsed and parsed.text}, {decoded and decoded.text}")
        if theirs == (insn.text, insn.bytes) and parsed and parsed.bytes == insn.bytes:
            agreed.add(insn.form)
        elif not departs(insn.text):
            wrong.append(f"{insn.text} {insn.bytes.hex()}, but {theirs and (theirs[0], theirs[1].hex())}")
    # No departure excuses a whole form.
    wrong += [
        f"{insn.text} never agrees"
        for insn in samples(chip)
        if insn.form not in agreed and not re.search("|".join(UNSPELT), insn.text)
    ]
    assert not wrong, first_of_each_kind(wrong)
    assert len(agreed) >= 2000


@pytest.mark.parametrize("chip", ["gfx908", "gfx950", "gfx1030", "gfx1100:wave64", "gfx1201"])
def test_what_llvm_disassembles_is_read_as_llvm_reads_it(chip):
    """One or two flipped bits reach opcodes and operands that the tables might lack."""
    chance, target, wrong = random.Random(1), Target(chip), []
    flipped = [
        (insn.word ^ sum({1 << chance.randrange(8 * size) for _ in range(chance.randint(1, 2))})).to_bytes(
            size, "little"
        )
        for insn in samples(chip)
        for size in [len(insn.bytes)]
    ]
    texts = sorted(text for text in set(disassemble(flipped, chip)) if not departs(text))
    for text, theirs in zip(texts, assemble(chip, texts)):
        ours, decoded = target.parse(text), theirs and target.decode(theirs[1])
        if (ours and ours.bytes) != (theirs and theirs[1]):
            wrong.append(f"{text}: {ours and ours.bytes.hex()}, but {theirs and theirs[1].hex()}")
        elif theirs and without_low_halves(theirs[0]) != (decoded and without_low_halves(decoded.text)):
            wrong.append(f"{theirs[0]} decodes as {decoded and decoded.text}")
    assert not wrong, first_of_each_kind(wrong)
    assert len(texts) >= 2500


def test_a_dimension_that_an_image_cannot_have_is_refused():
    target = Target("gfx1100")
    word = target.parse("image_msaa_load v[0:3], v[4:6], s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_2D_MSAA").word
    assert target.decode(word) and not target.decode(word & ~0x1C)


def test_a_half_shares_the_literal_of_a_word():
    target = Target("gfx1201")
    insn = target.decode(bytes.fromhex("000059d6ff10fe03b1fe0010"))
    assert insn.text == "v_mad_u32_u16 v0, 0xfeb1, v8.l, 0x1000feb1"
    assert target.parse(insn.text).bytes == insn.bytes
    assert not target.parse(insn.text.replace("0xfeb1", "0xfeb2"))


def test_the_longest_instruction_is_shown_whole():
    addresses = "[v1, v2, v3, v4, v5, v6, v7, v8, v9, v11]"
    text = f"image_sample_c_d v[0:3], {addresses}, s[8:15], s[0:3] dmask:0xf dim:SQ_RSRC_IMG_3D"
    assert "160fa8f00100020002030405060708090b000000" in gpusem("info", "-t", "gfx1030", text).stdout
