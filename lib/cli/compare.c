#include "compare.h"

#include "batch.h"
#include "case.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCH = 256
};

/* Lane-major: one value per slot, case after case. */
typedef uint64_t batch_values[BATCH * MAX_SLOTS];

unsigned input_bits(const gpusem_insn *insn)
{
    unsigned bits = 0;
    for (size_t i = 0; i + takes_mode(insn) < gpusem_insn_slot_count(insn, GPUSEM_INPUT); i++)
        bits += slot_of(insn, GPUSEM_INPUT, i).bits;
    return bits;
}

static void count_up(const gpusem_insn *insn, uint64_t first, size_t count, uint64_t *inputs)
{
    size_t slots = gpusem_insn_slot_count(insn, GPUSEM_INPUT);
    for (size_t slot = 0, shift = 0; slot < slots; slot++) {
        unsigned bits = slot_of(insn, GPUSEM_INPUT, slot).bits;
        for (size_t i = 0; i < count; i++)
            inputs[i * slots + slot] = (first + i) >> shift & low_bits(bits);
        shift += bits;
    }
    for (size_t i = 0; takes_mode(insn) && i < count; i++)
        inputs[i * slots + slots - 1] = GPUSEM_USUAL_MODE;
}

/* Each slot is the low bytes of its word, whose others stay as they are: the library runs on little-endian
 * hosts only. */
static void evaluate(const gpusem_insn *insn, gpusem_engine engine, const uint64_t *inputs, void *outputs,
                     size_t count)
{
    size_t input_slots = gpusem_insn_slot_count(insn, GPUSEM_INPUT);
    size_t output_slots = gpusem_insn_slot_count(insn, GPUSEM_OUTPUT);
    gpusem_source sources[MAX_SLOTS];
    gpusem_destination destinations[MAX_SLOTS];
    for (size_t i = 0; i < input_slots; i++)
        sources[i] = (gpusem_source){inputs + i, (ptrdiff_t)(input_slots * sizeof *inputs), NULL};
    for (size_t i = 0; i < output_slots; i++)
        destinations[i] =
            (gpusem_destination){(uint64_t *)outputs + i, (ptrdiff_t)(output_slots * sizeof(uint64_t)), NULL};
    memset(outputs, 0, count * output_slots * sizeof(uint64_t));
    gpusem_status status = gpusem_eval_array(insn, engine, sources, destinations, count);
    if (status != GPUSEM_OK)
        exit(input_error("cannot evaluate '%s': %s", gpusem_insn_text(insn), gpusem_status_text(status)));
}

typedef struct mismatch {
    const gpusem_target *target;
    const gpusem_insn *insn;
    uint64_t number;
    const uint64_t *inputs, *expected, *found;
} mismatch;

static char *describe_mismatch(const comparison *setup, const mismatch *seen)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = begin_text(&text, &length);
    fprintf(out, "# Case %" PRIu64 " of seed %" PRIu64 ": with --cpu %s, the native engine gives ",
            seen->number, setup->seed, gpusem_cpu_name(gpusem_target_cpu(seen->target)));
    print_registers(out, seen->insn, GPUSEM_OUTPUT, seen->found);
    fprintf(out, "\ntarget %s\ninsn %s\n", gpusem_target_name(seen->target), gpusem_insn_text(seen->insn));
    print_registers(out, seen->insn, GPUSEM_INPUT, seen->inputs);
    fputs(" -> ", out);
    print_registers(out, seen->insn, GPUSEM_OUTPUT, seen->expected);
    fputc('\n', out);
    end_text(out);
    return text;
}

static char *compare_batch(const comparison *setup, const picked_variant *variant, case_range range)
{
    batch_values inputs;
    static _Thread_local batch_values expected;
    static _Thread_local batch_values found;
    /* Each batch but the first has selectors, negations and immediates of its own. */
    uint64_t operand_seed = range.counts_up ? 0 : range.first / BATCH * (2 * setup->seed + 1);
    char *report = NULL;
    for (size_t level = 0; !report && level < setup->level_count; level++) {
        gpusem_insn *insn = sample_variant(setup->targets[level], variant, operand_seed);
        if (gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_GRADE) == GPUSEM_GRADE_DESCRIBED) {
            gpusem_insn_free(insn);
            insn = sample_variant(setup->targets[level], variant, 0);
        }
        const size_t input_slots = gpusem_insn_slot_count(insn, GPUSEM_INPUT);
        const size_t output_slots = gpusem_insn_slot_count(insn, GPUSEM_OUTPUT);
        range.count = (range.count + lanes_together(insn) - 1) / lanes_together(insn) * lanes_together(insn);
        if (level == 0) {
            if (range.counts_up)
                count_up(insn, range.first, range.count, inputs);
            else
                gpusem_cases(insn, setup->seed, range.first, range.count, inputs);
            evaluate(insn, GPUSEM_ENGINE_REFERENCE, inputs, expected, range.count);
        }
        evaluate(insn, GPUSEM_ENGINE_NATIVE, inputs, found, range.count);
        for (size_t word = 0; !report && word < range.count * output_slots; word++) {
            if (found[word] == expected[word])
                continue;
            const size_t i = word / output_slots / lanes_together(insn) * lanes_together(insn);
            const mismatch seen = {setup->targets[level],
                                   insn,
                                   range.first + i,
                                   &inputs[i * input_slots],
                                   &expected[i * output_slots],
                                   &found[i * output_slots]};
            report = describe_mismatch(setup, &seen);
        }
        gpusem_insn_free(insn);
    }
    return report;
}

char *compare_range(const comparison *setup, const picked_variant *variant, case_range range)
{
    char *report = NULL;
    for (uint64_t done = 0; !report && done < range.count; done += BATCH) {
        uint64_t count = range.count - done < BATCH ? range.count - done : BATCH;
        report = compare_batch(setup, variant, (case_range){range.counts_up, range.first + done, count});
    }
    return report;
}
