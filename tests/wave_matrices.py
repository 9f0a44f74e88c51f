"""AMD's matrix instructions on whole operands. A lane's share of an operand is one long integer here."""

import functools

import matrices
from matrices import A, B, C, D
from support import Target

# The operands in the text.
RESULT, FIRST, SECOND, THIRD, FIRST_SCALE, SECOND_SCALE = range(6)


@functools.cache
def instructions(target):
    """One of each form, with no settings, by its mnemonic."""
    return {insn.spelling: insn for insn in Target(target).variants(0, 1) if matrices.fragment(insn, D)}


def element_bits(insn, role):
    """From one element of a lane's fragment to the next."""
    shape = matrices.fragment(insn, role)
    operand = {A: FIRST, B: SECOND}.get(role, RESULT)
    slots = insn.outputs if role >= C else insn.inputs
    return sum(slot.bits for slot in slots if slot.operand == operand) // shape.elements


def places(insn, role):
    """For each lane, the product, row and column of each element."""
    shape = matrices.fragment(insn, role)
    return [
        [matrices.place(insn, role, lane, e) for e in range(shape.elements)] for lane in range(shape.lanes)
    ]


def spread(insn, role, element_at):
    bits = element_bits(insn, role)
    return [sum(element_at(*place) << e * bits for e, place in enumerate(own)) for own in places(insn, role)]


def to_slots(insn, operands):
    return [
        [lane >> 64 * slot.element & 2**slot.bits - 1 for lane in operands[slot.operand]]
        for slot in insn.inputs
    ]


def from_slots(slots):
    return [sum(value << 64 * i for i, value in enumerate(lane)) for lane in zip(*slots, strict=True)]


def run(insn, engine, operands, exec_mask=2**64 - 1):
    return from_slots(matrices.run_warp(insn, engine, to_slots(insn, operands), exec_mask))


def guaranteed(insn, operands):
    return from_slots(matrices.guaranteed(insn, to_slots(insn, operands)))
