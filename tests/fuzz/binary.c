/* Any bytes as a file: its members, their programs, and each function's blocks, live registers and lines. */
#include "fuzz.h"

#include <gpusem/program.h>

enum {
    MAX_LOADED_BYTES = 1 << 20,
    MAX_ITEMS = 8, /* of members, and of functions */
};

static void check_blocks(const gpusem_flow *flow, const gpusem_liveness *liveness)
{
    size_t next = 0;
    gpusem_basic_block block = {.size = sizeof block};
    gpusem_basic_block other = {.size = sizeof other};
    gpusem_flow_instruction place = {.size = sizeof place};
    for (size_t i = 0; gpusem_flow_block(flow, i, &block) == GPUSEM_OK; i++, next += block.count) {
        require(block.first == next && block.count > 0, "the blocks tile the function", NULL);
        require(gpusem_flow_insn(flow, next + block.count - 1, &place) == GPUSEM_OK && place.block == i,
                "an instruction knows its block", NULL);
        for (size_t k = 0; k < block.successor_count; k++)
            require(gpusem_flow_block(flow, block.successors[k], &other) == GPUSEM_OK,
                    "an edge ends at a block", place.insn);
        gpusem_live_register live[4];
        if (gpusem_liveness_registers(liveness, next + block.count - 1, true, live, 4))
            require(*live[0].name != '\0', "a live register has a name", place.insn);
    }
    require(gpusem_flow_insn(flow, next, &place) == GPUSEM_END, "every instruction is in a block", NULL);
}

static void check_program(const gpusem_program *program)
{
    gpusem_code_range range = {.size = sizeof range};
    for (size_t i = 0; gpusem_program_range(program, i, &range) == GPUSEM_OK; i++) {
        const char *path = NULL;
        uint32_t line = 0;
        if (range.bytes)
            (void)((const volatile char *)range.bytes)[range.length - 1];
        if (gpusem_program_source(program, range.function, range.address + range.length / 2, &path, &line))
            require(line > 0 && path, "a source line has a file and a number", NULL);
    }
    gpusem_flow *flow = NULL;
    for (size_t i = 0; i < MAX_ITEMS && gpusem_flow_create(program, i, &flow, NULL) == GPUSEM_OK; i++) {
        gpusem_liveness *liveness = NULL;
        gpusem_liveness_create(flow, &liveness, NULL);
        check_blocks(flow, liveness);
        gpusem_liveness_free(liveness);
        gpusem_flow_free(flow);
    }
}

void fuzz_binary(const gpusem_target *target, const char *data, size_t size)
{
    GPUSEM_DECLARE_ERROR(error);
    gpusem_file *file = NULL;
    if (gpusem_file_from_memory(data, size, "input", &file, &error) != GPUSEM_OK) {
        require(strstr(error.message, "input") != NULL, "an error names the file", NULL);
        return;
    }
    size_t first = 0;
    size_t count = 1;
    gpusem_file_select(file, gpusem_target_name(target), &first, &count, &error);
    gpusem_member member = {.size = sizeof member};
    for (size_t i = 0; i < MAX_ITEMS && gpusem_file_member(file, i, &member) == GPUSEM_OK; i++) {
        gpusem_program *program = NULL;
        if (member.length <= MAX_LOADED_BYTES &&
            gpusem_program_load(file, i, NULL, &program, &error) == GPUSEM_OK)
            check_program(program);
        gpusem_program_free(program);
    }
    gpusem_file_free(file);
}
