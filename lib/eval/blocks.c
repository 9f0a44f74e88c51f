/* gfx950's conversions of 32 elements in each lane, to and from six bits. Their operands take many slots. As
 * with matrices, the layout exists once, and each engine converts the elements. */
#include "lib/eval/eval.h"
#include "semantics/native/scalar.h"

enum {
    MOST_WORDS = BLOCK_ELEMENTS / 2 /* of 64 bits */
};

/* An element may lie across two words. */
static uint32_t element_in(const uint64_t *words, unsigned index, unsigned width)
{
    const unsigned word = index * width / 64;
    const unsigned shift = index * width % 64;
    const uint64_t above = shift + width > 64 ? words[word + 1] << 1 << (63 - shift) : 0;
    return (uint32_t)((words[word] >> shift | above) & sem_ones(width));
}

/* The ports are those of a, then of b, the scale and the seed. If b is a float, the elements come from a and
 * b in turn. */
void gpusem_unpack_block(const gpusem_insn *insn, const uint64_t *slots, element_block *block)
{
    const sem_op *op = &insn->meaning.op;
    const unsigned width = sem_format_of(op->a)->bits;
    const unsigned word_count = BLOCK_ELEMENTS * width / 64;
    const bool has_two = sem_is_float(op->b);
    uint64_t words[MOST_WORDS] = {0};
    for (unsigned i = 0; i < word_count; i++)
        words[i] = input_from_slots(&insn->inputs[i], slots);
    for (unsigned i = 0; i < BLOCK_ELEMENTS; i++)
        block->sources[i] = element_in(words, has_two ? i / 2 + i % 2 * BLOCK_ELEMENTS / 2 : i, width);
    const insn_port *scale = &insn->inputs[word_count + !has_two];
    block->op = *op;
    block->op.b = SEM_TYPE_U32;
    block->scale = (uint32_t)input_from_slots(scale, slots);
    block->seed = op->inputs > 3 ? (uint32_t)input_from_slots(scale + 1, slots) : 0;
    block->mode = insn->wave.mode ? (uint32_t)input_from_slots(&insn->inputs[insn->wave.mode], slots)
                                  : GPUSEM_USUAL_MODE;
}

static void convert_natively(const gpusem_insn *insn, element_block *block)
{
    static const sem_op stepping = {.code = SEM_CODE_NEXT_RANDOM,
                                    .inputs = 1,
                                    .outputs = 1,
                                    .elements = 1,
                                    .d = SEM_TYPE_U32,
                                    .a = SEM_TYPE_U32};
    sem_op op = block->op;
    gpusem_apply_mode(&op, block->mode);
    const size_t from = sem_format_of(op.a)->storage / 8U;
    const size_t to = sem_format_of(op.d)->storage / 8U;
    uint32_t sources[BLOCK_ELEMENTS];
    uint32_t scales[BLOCK_ELEMENTS];
    uint32_t noise[BLOCK_ELEMENTS];
    uint32_t results[BLOCK_ELEMENTS];
    uint64_t random = block->seed;
    for (size_t i = 0; i < BLOCK_ELEMENTS; i++) {
        element_store((char *)sources + i * from, from, block->sources[i]);
        scales[i] = block->scale;
        noise[i] = (uint32_t)random;
        random = op.inputs > 3 ? (uint32_t)gpusem_native_once(&stepping, &random) : 0;
    }
    insn->kernel(&op, (const void *const[]){sources, NULL, scales, noise}, (void *const[]){results},
                 BLOCK_ELEMENTS);
    for (size_t i = 0; i < BLOCK_ELEMENTS; i++)
        block->results[i] = (uint32_t)element_load((const char *)results + i * to, to);
}

static void load_slots(const gpusem_insn *insn, const lane_batch *batch, size_t lane, uint64_t *slots)
{
    for (const insn_port *port = insn->inputs; port < insn->outputs; port++) {
        if (port->slot == NO_SLOT)
            continue;
        const gpusem_source *from = &batch->inputs[port->slot];
        const bool is_of_wave =
            batch->masks_are_bits && insn->wave.mode && port == &insn->inputs[insn->wave.mode];
        const ptrdiff_t offset = is_of_wave ? 0 : (ptrdiff_t)(batch->first + lane) * from->stride;
        slots[port->slot] =
            element_load((const char *)from->base + offset, bytes_in_slot(port, batch, from->high));
        if (from->high)
            slots[port->slot] |= element_load((const char *)from->high + offset, 4) << 32;
    }
}

static void store_results(const gpusem_insn *insn, const lane_batch *batch, size_t lane,
                          const element_block *block)
{
    const unsigned width = sem_format_of(block->op.d)->bits;
    uint64_t words[MOST_WORDS + 1] = {0};
    for (unsigned i = 0; i < BLOCK_ELEMENTS; i++) {
        const uint64_t element = block->results[i];
        words[i * width / 64] |= element << i * width % 64;
        words[i * width / 64 + 1] |= element >> 1 >> (63 - i * width % 64);
    }
    for (size_t i = 0; i < insn->slot_counts[GPUSEM_OUTPUT]; i++) {
        const gpusem_destination *to = &batch->outputs[i];
        const ptrdiff_t offset = (ptrdiff_t)(batch->first + lane) * to->stride;
        element_store((char *)to->base + offset, to->high ? 4 : 8, words[i]);
        if (to->high)
            element_store((char *)to->high + offset, 4, words[i] >> 32);
    }
}

void gpusem_evaluate_block(const gpusem_insn *insn, gpusem_engine engine, lane_batch *batch)
{
    for (uint64_t left = batch->active; left; left &= left - 1) {
        const size_t lane = (size_t)__builtin_ctzll(left);
        uint64_t slots[SEM_MAX_OPERANDS];
        element_block block;
        load_slots(insn, batch, lane, slots);
        gpusem_unpack_block(insn, slots, &block);
#ifdef GPUSEM_WITH_REFERENCE
        if (engine == GPUSEM_ENGINE_REFERENCE)
            gpusem_convert_block_by_reference(&block);
#endif
        if (engine == GPUSEM_ENGINE_NATIVE)
            convert_natively(insn, &block);
        store_results(insn, batch, lane, &block);
    }
}
