/* A simulator with its own registers, memory and scheduler, on a prepared block:
 *
 *     seq 100 | scheduler kernel.cubin name
 *
 * It runs one thread block of a cubin's kernel, whose only parameter points to the numbers that were read.
 * Each number gets a thread, and is printed at the end. Warps take turns, and within a warp the lanes that
 * are furthest behind run first. It has __syncthreads(), but no named barriers, local memory or global
 * variables. */
#include <gpusem/program.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LANES = 32,
    MAX_THREADS = 1024,
    BANKS = 4,
    BRANCHES_IN_A_TURN = 8,
};

typedef struct simulated_warp {
    uint32_t registers[256][LANES], predicates[8], uniforms[GPUSEM_UNIFORM_WORDS];
    gpusem_warp view;
    uint64_t addresses[LANES]; /* where each lane goes on */
    uint64_t stalled;          /* the lanes that wait for others of their warp */
    uint64_t arrived;          /* those at the block's barrier */
    const gpusem_insn *barrier;
} simulated_warp;

typedef struct simulator {
    const gpusem_insn **insns;
    gpusem_prepared *code;
    simulated_warp warps[MAX_THREADS / LANES];
    uint32_t thread_count, warp_count, votes;
    uint32_t numbers[MAX_THREADS];
    unsigned char bank[4096], shared[49152];
    gpusem_memory_range global, banks[BANKS];
    gpusem_memory memory;
} simulator;

static _Noreturn void fail(const char *what, const gpusem_insn *insn)
{
    fprintf(stderr, "%s%s%s\n", what, insn ? ": " : "", insn ? gpusem_insn_text(insn) : "");
    exit(1);
}

static bool read_special(void *context, const gpusem_special *special, uint64_t *values)
{
    const gpusem_warp *warp = context;
    const gpusem_special_role role = special->full_role;
    for (unsigned lane = 0; lane < LANES; lane++)
        values[lane] = role == GPUSEM_ROLE_THREAD && special->axis == 0 ? warp->number * LANES + lane : 0;
    return role == GPUSEM_ROLE_THREAD || role == GPUSEM_ROLE_BLOCK || role == GPUSEM_ROLE_CLUSTER_RANK ||
           role == GPUSEM_ROLE_ZERO;
}

/* Constant bank 0 has the launch's sizes, as the driver puts them there, and the parameters. The others come
 * from the file. */
static void map_memory(simulator *of, const gpusem_program *program, size_t index,
                       const gpusem_function *kernel)
{
    const gpusem_target *target = gpusem_program_target(program);
    const uint64_t address = UINT64_C(1) << 32;
    if (kernel->parameter_bytes != sizeof address ||
        kernel->parameter_address > sizeof of->bank - sizeof address)
        fail("the kernel has to take one pointer", NULL);
    memcpy(of->bank + kernel->parameter_address, &address, sizeof address);
    gpusem_special constant = {.size = sizeof constant};
    uint32_t offset = 0;
    for (size_t i = 0; gpusem_target_driver_constant(target, i, &constant, &offset) == GPUSEM_OK; i++) {
        const bool is_block_size = constant.full_role == GPUSEM_ROLE_BLOCK_SIZE;
        const uint32_t size = is_block_size && constant.axis == 0 ? of->thread_count : 1;
        if (is_block_size || constant.full_role == GPUSEM_ROLE_GRID_SIZE)
            memcpy(of->bank + offset, &size, sizeof size);
    }
    of->global = (gpusem_memory_range){address, of->thread_count * sizeof *of->numbers, of->numbers, false};
    of->banks[0] = (gpusem_memory_range){0, sizeof of->bank, of->bank, true};
    for (uint32_t bank = 1; bank < BANKS; bank++) {
        of->banks[bank].host = (void *)gpusem_program_bank(program, index, bank, &of->banks[bank].bytes);
        of->banks[bank].is_read_only = true;
    }
    of->memory = (gpusem_memory){.size = sizeof of->memory,
                                 .global = &of->global,
                                 .global_count = 1,
                                 .banks = of->banks,
                                 .bank_count = BANKS,
                                 .shared = {.bytes = sizeof of->shared, .host = of->shared}};
}

static void start_warps(simulator *of, uint64_t entry)
{
    for (; of->warp_count * LANES < of->thread_count; of->warp_count++) {
        simulated_warp *warp = &of->warps[of->warp_count];
        const uint32_t left = of->thread_count - of->warp_count * LANES;
        warp->view = (gpusem_warp){.size = sizeof warp->view,
                                   .lanes = LANES,
                                   .live = left < LANES ? (UINT64_C(1) << left) - 1 : UINT32_MAX,
                                   .registers = warp->registers,
                                   .register_stride = sizeof warp->registers[0],
                                   .lane_stride = sizeof(uint32_t),
                                   .predicates = warp->predicates,
                                   .uniforms = warp->uniforms,
                                   .special = read_special,
                                   .context = &warp->view,
                                   .memory = &of->memory,
                                   .number = of->warp_count};
        for (unsigned lane = 0; lane < LANES; lane++)
            warp->addresses[lane] = entry;
    }
}

static void prepare(simulator *of, const gpusem_flow *flow)
{
    gpusem_flow_instruction each = {.size = sizeof each};
    size_t count = 0;
    while (gpusem_flow_insn(flow, count, &each) == GPUSEM_OK)
        count++;
    of->insns = calloc(count + 1, sizeof(const gpusem_insn *));
    for (size_t i = 0; of->insns && gpusem_flow_insn(flow, i, &each) == GPUSEM_OK; i++)
        of->insns[i] = each.insn;
    const gpusem_prepare_options options = {.size = sizeof options,
                                            .lanes = LANES,
                                            .register_stride = sizeof of->warps->registers[0],
                                            .lane_stride = sizeof(uint32_t),
                                            .passes_waits = true};
    if (!of->insns || gpusem_prepare(of->insns, count, &options, &of->code) != GPUSEM_OK)
        fail("cannot prepare the kernel", NULL);
}

static void send(simulated_warp *warp, uint64_t lanes, uint64_t address)
{
    for (unsigned lane = 0; lane < LANES; lane++) {
        if (lanes >> lane & 1)
            warp->addresses[lane] = address;
    }
}

/* Makes the lanes at the lowest address active, and returns it. Stalled lanes only join others. */
static uint64_t pick_lanes(simulated_warp *warp)
{
    const uint64_t ready = warp->view.live & ~warp->arrived;
    uint64_t lowest = UINT64_MAX;
    for (unsigned lane = 0; lane < LANES; lane++) {
        if (((ready & ~warp->stalled) >> lane & 1) && warp->addresses[lane] < lowest)
            lowest = warp->addresses[lane];
    }
    warp->view.active = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        warp->view.active |= ready & (uint64_t)(warp->addresses[lane] == lowest) << lane;
    return lowest;
}

static void follow(simulator *of, simulated_warp *warp, const gpusem_outcome *outcome)
{
    const gpusem_insn *insn = of->insns[outcome->index];
    const bool stalls = outcome->kind == GPUSEM_OUTCOME_CONVERGE || outcome->kind == GPUSEM_OUTCOME_SYNC;
    if (outcome->steps > 0 || !stalls)
        warp->stalled = 0; /* what they wait for may have happened */
    send(warp, warp->view.active, stalls ? gpusem_insn_address(insn) : outcome->next);
    switch (outcome->kind) {
    case GPUSEM_OUTCOME_NEXT:
    case GPUSEM_OUTCOME_FENCE:
    case GPUSEM_OUTCOME_YIELD:
        break;
    case GPUSEM_OUTCOME_CONVERGE:
    case GPUSEM_OUTCOME_SYNC:
        warp->stalled |= warp->view.active;
        break;
    case GPUSEM_OUTCOME_BRANCH:
    case GPUSEM_OUTCOME_CALL:
    case GPUSEM_OUTCOME_RETURN:
        send(warp, outcome->lanes, outcome->target);
        send(warp, outcome->again, gpusem_insn_address(insn));
        break;
    case GPUSEM_OUTCOME_EXIT:
        warp->view.live &= ~outcome->lanes;
        break;
    case GPUSEM_OUTCOME_BARRIER:
        if (outcome->number != 0 || outcome->count != 0)
            fail("this simulator has no named barriers", insn);
        warp->arrived |= outcome->lanes;
        warp->barrier = insn;
        of->votes += (uint32_t)__builtin_popcountll(outcome->votes);
        break;
    case GPUSEM_OUTCOME_FAULT:
        fail("a fault", insn);
    default:
        fail("this simulator lacks the outcome", insn);
    }
}

/* False if no lane of the warp can run. */
static bool take_turn(simulator *of, simulated_warp *warp)
{
    const uint64_t address = pick_lanes(warp);
    if (!warp->view.active)
        return false;
    const size_t first = gpusem_prepared_find(of->code, address);
    if (first == GPUSEM_NO_INDEX)
        fail("a jump out of the kernel", NULL);
    gpusem_outcome outcome = {.size = sizeof outcome};
    const gpusem_status status =
        gpusem_prepared_run(of->code, first, BRANCHES_IN_A_TURN, &warp->view, &outcome);
    if (status != GPUSEM_OK)
        fail(gpusem_status_text(status), of->insns[outcome.index]);
    follow(of, warp, &outcome);
    return true;
}

/* When nothing can run, each thread has to be at the barrier or gone. False if all are gone. */
static bool open_barrier(simulator *of)
{
    uint32_t threads = 0;
    for (const simulated_warp *each = of->warps; each < of->warps + of->warp_count; each++) {
        if (each->arrived != each->view.live)
            fail("a deadlock", NULL);
        threads += (uint32_t)__builtin_popcountll(each->arrived);
    }
    for (simulated_warp *each = of->warps; each < of->warps + of->warp_count; each++) {
        each->view.active = each->arrived;
        if (each->arrived && gpusem_step_release(each->barrier, &each->view, threads, of->votes) != GPUSEM_OK)
            fail("cannot release the barrier", each->barrier);
        each->arrived = 0;
    }
    of->votes = 0;
    return threads > 0;
}

static void run(simulator *of)
{
    for (bool has_run = true; has_run || open_barrier(of);) {
        has_run = false;
        for (uint32_t i = 0; i < of->warp_count; i++)
            has_run |= take_turn(of, &of->warps[i]);
    }
}

int main(int argc, char **argv)
{
    static simulator machine;
    if (argc != 3) {
        fprintf(stderr, "Usage: scheduler CUBIN KERNEL < NUMBERS\n");
        return 2;
    }
    for (char word[32]; scanf("%31s", word) == 1;) {
        char *end = NULL;
        const unsigned long number = strtoul(word, &end, 0);
        if (*end || number > UINT32_MAX || machine.thread_count == MAX_THREADS)
            fail("the input has to be at most 1,024 numbers of 32 bits", NULL);
        machine.numbers[machine.thread_count++] = (uint32_t)number;
    }

    GPUSEM_DECLARE_ERROR(error);
    gpusem_file *file = NULL;
    gpusem_program *program = NULL;
    gpusem_flow *flow = NULL;
    size_t index = 0;
    if (gpusem_file_open(argv[1], &file, &error) != GPUSEM_OK ||
        gpusem_program_load_kernel(file, argv[2], NULL, &program, &error) != GPUSEM_OK ||
        gpusem_program_find_kernel(program, argv[2], &index, &error) != GPUSEM_OK ||
        gpusem_flow_create(program, index, &flow, &error) != GPUSEM_OK)
        fail(error.message, NULL);
    gpusem_function kernel = {.size = sizeof kernel};
    gpusem_architecture chip = {.size = sizeof chip};
    gpusem_program_function(program, index, &kernel);
    gpusem_target_architecture(gpusem_program_target(program), &chip);
    if (chip.isa != GPUSEM_ISA_SASS)
        fail("this simulator runs only cubins", NULL);

    prepare(&machine, flow);
    map_memory(&machine, program, index, &kernel);
    start_warps(&machine, kernel.address);
    run(&machine);
    for (uint32_t i = 0; i < machine.thread_count; i++)
        printf("%" PRIu32 "\n", machine.numbers[i]);

    gpusem_prepared_free(machine.code);
    free(machine.insns);
    gpusem_flow_free(flow);
    gpusem_program_free(program);
    gpusem_file_free(file);
    return 0;
}
