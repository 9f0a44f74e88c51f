/* Writes the kernel around a question of units.h, runs it on both sides, and compares. */
#include "units.h"

#include "lockstep.h"

#include <inttypes.h>
#include <stdlib.h>

/* The one column of the inputs, and of the results, in bytes. */
enum {
    AT_REGISTERS = 0,
    AT_SHARED = UNIT_THREADS * UNIT_REGISTERS * 4,
    AT_TENSOR = AT_SHARED + UNIT_SHARED_BYTES,
    AT_MAP = AT_TENSOR + UNIT_TENSOR_BYTES,
    COLUMN_BYTES = AT_MAP + GPUSEM_TENSOR_MAP_BYTES,
    COMPARED_WORDS = AT_MAP / 4,
    SLICE = UNIT_THREADS * 16, /* what the threads move at once */
    ROUNDS = 16,
    SHOWN = 8,
};

static void copy(FILE *out, const char *from_space, const char *from, int from_at, const char *to_space,
                 const char *to, int to_at, int bytes)
{
    for (int at = 0; at < bytes; at += SLICE)
        fprintf(out, "    ld.%s.v2.b64 {x, y}, [%s+%d];\n    st.%s.v2.b64 [%s+%d], {x, y};\n", from_space,
                from, from_at + at, to_space, to, to_at + at);
}

/* The kernel gives the map its tensor's address, so that the inputs are the same wherever they lie. */
void write_unit_kernel(FILE *out, size_t number, const question *asked)
{
    write_entry(out, number, "");
    fprintf(out,
            "    .shared .align 1024 .b8 image[%d];\n    .shared .align 8 .b64 bar;\n"
            "    .reg .b16 h<2>;\n    .reg .b32 r<%d>, t;\n    .reg .b64 x, y, s, map, in, out, own;\n"
            "    .reg .pred p, first;\n    mov.u32 t, %%tid.x;\n    setp.eq.u32 first, t, 0;\n"
            "    mov.u64 s, image;\n    mad.wide.u32 own, t, 16, s;\n"
            "    ld.param.u64 in, [columns];\n    ld.param.u64 out, [stride];\n"
            "    add.u64 map, in, %d;\n    add.u64 x, in, %d;\n"
            "    mad.wide.u32 in, t, 16, in;\n    add.u64 out, out, in;\n"
            "    @first tensormap.replace.tile.global_address.global.b1024.b64 [map], x;\n"
            "    fence.proxy.tensormap::generic.release.gpu;\n"
            "    fence.proxy.tensormap::generic.acquire.gpu [map], 128;\n"
            "    @first mbarrier.init.shared.b64 [bar], 1;\n",
            UNIT_SHARED_BYTES, UNIT_REGISTERS, AT_MAP, AT_TENSOR);
    for (int i = 0; i < UNIT_REGISTERS; i++)
        fprintf(out, "    ld.global.b32 r%d, [in+%d];\n", i, i / 4 * SLICE + i % 4 * 4);
    copy(out, "global", "in", AT_SHARED, "shared", "own", 0, UNIT_SHARED_BYTES);
    fprintf(
        out,
        "    fence.proxy.async;\n    bar.sync 0;\n    %s // under test\n    fence.proxy.async;\n    bar.sync 0;\n",
        asked->statement);
    for (int i = 0; i < UNIT_REGISTERS; i++)
        fprintf(out, "    st.global.b32 [out+%d], r%d;\n", i / 4 * SLICE + i % 4 * 4, i);
    copy(out, "shared", "own", 0, "global", "out", AT_SHARED, UNIT_SHARED_BYTES);
    copy(out, "global", "in", AT_TENSOR, "global", "out", AT_TENSOR, UNIT_TENSOR_BYTES);
    fputs("    ret;\n}\n", out);
}

static void fill(columns *inputs, const question *asked, uint64_t round)
{
    shape_columns(inputs, (slot_list){1, {{.bits = 32}}}, COLUMN_BYTES / 4);
    uint64_t state = round;
    for (size_t i = 0; i < COMPARED_WORDS; i++) {
        state = state * 6364136223846793005 + 1442695040888963407; /* Knuth's MMIX */
        set_cell(inputs, 0, i, (state >> 32 & asked->random_bits) | asked->set_bits);
    }
    memset(inputs->bytes + AT_MAP, 0, GPUSEM_TENSOR_MAP_BYTES);
    if (!asked->tensor.rank)
        return;
    gpusem_tensor tensor = asked->tensor;
    tensor.size = sizeof tensor;
    for (size_t i = 0; i < GPUSEM_TENSOR_MAX_RANK; i++)
        tensor.element_strides[i] += !tensor.element_strides[i];
    gpusem_tensor_map_encode(&tensor, inputs->bytes + AT_MAP, NULL);
}

static void print_difference(FILE *out, unsigned round, size_t at, uint32_t found, uint32_t expected)
{
    fprintf(out, "#   round %u, ", round);
    if (at < AT_SHARED)
        fprintf(out, "r%zu of thread %zu", at / SLICE * 4 + at / 4 % 4, at % SLICE / 16);
    else
        fprintf(out, "byte %zu of %s", at - (at < AT_TENSOR ? AT_SHARED : AT_TENSOR),
                at < AT_TENSOR ? "shared memory" : "the tensor");
    fprintf(out, ": 0x%08" PRIx32 ", but the library gives 0x%08" PRIx32 "\n", found, expected);
}

/* Counts only the words that either side has changed. */
static bool compare_round(runner *at, lockstep *library, unsigned round, findings *found)
{
    _Alignas(GPUSEM_TENSOR_MAP_BYTES) uint32_t memory[2][COLUMN_BYTES / 4];
    memcpy(memory[0], at->inputs.bytes, COLUMN_BYTES);
    library->arguments[0] = (uintptr_t)memory;
    library->arguments[1] = COLUMN_BYTES;
    if (!run_in_lockstep(library, 0, library->count))
        return false;
    for (size_t i = 0; i < COMPARED_WORDS; i++) {
        const uint32_t word = (uint32_t)get_cell(&at->found, 0, i);
        if (word == memory[1][i])
            found->counts.of[VERDICT_IDENTICAL] += word != get_cell(&at->inputs, 0, i);
        else if (found->counts.of[VERDICT_WRONG]++ < SHOWN)
            print_difference(found->report, round, 4 * i, word, memory[1][i]);
    }
    return true;
}

bool ask_of_unit(runner *at, const question *asked, cuda_module module, findings *found)
{
    char *ptx = NULL;
    size_t length = 0;
    FILE *out = begin_text(&ptx, &length);
    write_unit_kernel(out, 0, asked);
    end_text(out);
    lockstep *library = open_lockstep(at->setup->target, ptx, UNIT_THREADS);
    free(ptx);
    fprintf(found->report, "# Question: %s\n", asked->topic);
    bool is_good = true;
    for (unsigned round = 0; is_good && round < ROUNDS; round++) {
        fill(&at->inputs, asked, round);
        shape_columns(&at->found, at->inputs.of, at->inputs.cases);
        is_good = run_kernel(&at->gpu, module, 0, (launch_shape){1, UNIT_THREADS}, &at->inputs, &at->found,
                             &at->why);
        if (is_good && !(library && compare_round(at, library, round, found))) {
            at->why = (failure_reason){"the library cannot run the kernel", .is_refusal = true};
            is_good = false;
        }
    }
    close_lockstep(library);
    const uint64_t *counts = found->counts.of;
    fprintf(found->report, "#   of the words that changed, %" PRIu64 " are identical and %" PRIu64 " %s\n",
            counts[VERDICT_IDENTICAL], counts[VERDICT_WRONG], counts[VERDICT_WRONG] ? "are WRONG" : "differ");
    if (!counts[VERDICT_WRONG])
        fprintf(found->recording,
                "# Question: %s\n#   all %" PRIu64 " words that changed are the library's\n", asked->topic,
                counts[VERDICT_IDENTICAL]);
    return is_good;
}
