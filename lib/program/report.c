/* Says why and where a launch stopped. Of several jobs, the first to stop has the word. */
#include "run.h"

#include <stdarg.h>
#include <stdio.h>

/* True, with the lock held, if the launch had not stopped yet. */
static bool begin_stop(run *launch, gpusem_status status, gpusem_stop why)
{
    pthread_mutex_lock(&launch->lock);
    if (atomic_exchange(&launch->is_stopped, true)) {
        pthread_mutex_unlock(&launch->lock);
        return false;
    }
    launch->status = status;
    launch->report.stop = why;
    return true;
}

void gpusem_stop_run(run *launch, gpusem_status status, const char *message)
{
    if (!begin_stop(launch, status,
                    status == GPUSEM_ERROR_STOPPED ? GPUSEM_STOP_CANCELLED : GPUSEM_STOP_NONE))
        return;
    gpusem_say(launch->error, "%s", message);
    pthread_mutex_unlock(&launch->lock);
}

/* A cubin's kernel spans the functions in its section, so the one that starts last is the innermost. */
static size_t function_at(const run *launch, uint64_t address)
{
    const gpusem_program *program = launch->device->program;
    const loaded_function *best = launch->kernel;
    for (const loaded_function *each = program->functions;
         each < program->functions + program->function_count; each++) {
        const bool is_of_another_kernel = program->kind == GPUSEM_MEMBER_CUBIN &&
                                          !program->section_addresses[each->section] &&
                                          each->section != launch->kernel->section;
        const bool is_closer = each->entry > best->entry || address - best->entry >= best->shown.length;
        if (!is_of_another_kernel && address - each->entry < each->shown.length && is_closer)
            best = each;
    }
    return (size_t)(best - program->functions);
}

static void set_place(gpusem_report *report, const warp *of, unsigned lane, size_t insn)
{
    const run *launch = of->block->run;
    for (unsigned axis = 0; axis < 3; axis++) {
        report->block[axis] = of->block->index[axis];
        report->thread[axis] = thread_index(of, lane, axis);
    }
    report->insn = launch->code->insns[insn];
    report->function = function_at(launch, launch->code->addresses[insn]);
    const loaded_function *holder = &launch->device->program->functions[report->function];
    report->address = launch->code->addresses[insn] - holder->entry + holder->shown.address;
}

/* Leaves out the instruction's text if the cause has quoted it. */
static void say_instruction(const run *launch, const gpusem_report *place, const char *cause)
{
    const gpusem_program *program = launch->device->program;
    if (place->insn && !strstr(cause, gpusem_insn_text(place->insn)))
        gpusem_say_more(launch->error, " at '%s'", gpusem_insn_text(place->insn));
    if (!program->module)
        gpusem_say_more(launch->error, ", address 0x%" PRIx64, place->address);
    if (place->function != launch->given.kernel)
        gpusem_say_more(launch->error, ", in %s", program->functions[place->function].shown.name);
    const char *path = NULL;
    uint32_t line = 0;
    if (gpusem_program_source(program, place->function, place->address, &path, &line))
        gpusem_say_more(launch->error, ", from %s:%" PRIu32, path, line);
}

#define TRIPLE "%" PRIu32 ",%" PRIu32 ",%" PRIu32
#define TRIPLE_OF(array) (array)[0], (array)[1], (array)[2]

/* The kernel comes last, since a C++ name may not fit the message. */
static void say_stop(const warp *of, unsigned lane, const char *cause)
{
    run *launch = of->block->run;
    gpusem_report *report = &launch->report;
    set_place(report, of, lane, of->stepping);
    gpusem_say(launch->error, "block " TRIPLE ", thread " TRIPLE ", warp %u, lane %u: %s",
               TRIPLE_OF(report->block), TRIPLE_OF(report->thread), of->number, lane, cause);
    say_instruction(launch, report, cause);
    gpusem_say_more(launch->error, ", in the kernel %s", launch->kernel->shown.name);
    pthread_mutex_unlock(&launch->lock);
}

void gpusem_stop_at(warp *of, unsigned lane, gpusem_stop why, const char *format, ...)
{
    char cause[640];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (begin_stop(of->block->run, GPUSEM_ERROR_STOPPED, why))
        say_stop(of, lane, cause);
}

static void describe_global(const run *launch, uint64_t address, char *text, size_t size)
{
    /* An address just below a buffer is taken to be meant for it. */
    const uint64_t start =
        slot_at(launch->device, address)->use &&
                address % SLOT_BYTES < slot_at(launch->device, address)->memory.size + SLOT_BYTES / 2
            ? address - address % SLOT_BYTES
            : round_up(address, SLOT_BYTES);
    const slot *holder = slot_at(launch->device, start);
    char name[32] = "a buffer";
    for (size_t i = 0; i < launch->given.argument_count; i++) {
        if (launch->buffers[i] == start)
            snprintf(name, sizeof name, "argument %zu", i + 1);
    }
    if (holder->use == SLOT_FREE || (start > address && start - address > SLOT_BYTES / 2))
        snprintf(text, size, "in no buffer");
    else
        snprintf(text, size, "offset %" PRId64 " of %s, which has %zu bytes%s", (int64_t)(address - start),
                 name, holder->memory.size, holder->is_read_only ? " and is read-only" : "");
}

static void describe_address(const block *of, gpusem_space space, uint64_t address, char *text, size_t size)
{
    const run *launch = of->run;
    if (space == GPUSEM_SPACE_GENERIC)
        space = gpusem_resolve_generic(&launch->windows, &address);
    if (space == GPUSEM_SPACE_GLOBAL)
        describe_global(launch, address, text, size);
    else if (space == GPUSEM_SPACE_LOCAL)
        snprintf(text, size, "local memory and the stack have %" PRIu64 " bytes", launch->local_bytes);
    else if ((space == GPUSEM_SPACE_SHARED || space == GPUSEM_SPACE_CLUSTER) && launch->cluster_blocks > 1)
        snprintf(text, size,
                 "offset %" PRIu64 " in rank %" PRIu64 "; this is rank %" PRIu32 " of %" PRIu32
                 ", each with %zu bytes of shared memory",
                 address % (UINT64_C(1) << GPUSEM_RANK_SHIFT), address >> GPUSEM_RANK_SHIFT, of->rank,
                 launch->cluster_blocks, of->shared.size);
    else if (space == GPUSEM_SPACE_SHARED || space == GPUSEM_SPACE_CLUSTER)
        snprintf(text, size, "shared memory has %zu bytes", of->shared.size);
    else
        snprintf(text, size, "%s, which are read-only",
                 space == GPUSEM_SPACE_PARAM ? "among the parameters" : "among the constants");
}

void gpusem_stop_at_access(warp *of, unsigned lane, gpusem_stop why, gpusem_space space, uint64_t address)
{
    run *launch = of->block->run;
    char where[128];
    char cause[192];
    describe_address(of->block, space, address, where, sizeof where);
    snprintf(cause, sizeof cause, "%s 0x%" PRIx64 " (%s)",
             why == GPUSEM_STOP_MISALIGNED ? "a misaligned address" : "no memory at", address, where);
    if (!begin_stop(launch, GPUSEM_ERROR_STOPPED, why))
        return;
    launch->report.space = space;
    launch->report.accessed = address;
    say_stop(of, lane, cause);
}

static void stop_at_fault(warp *of, const gpusem_outcome *outcome)
{
    if (outcome->fault == GPUSEM_FAULT_SPECIAL)
        gpusem_stop_at(of, outcome->lane, GPUSEM_STOP_UNSUPPORTED,
                       "the launch has no value for that special register");
    else if (outcome->fault == GPUSEM_FAULT_TARGET)
        gpusem_stop_at(of, outcome->lane, GPUSEM_STOP_BAD_TARGET, "no such target: 0x%" PRIx64,
                       outcome->address);
    else if (outcome->fault == GPUSEM_FAULT_INVALID && outcome->space)
        gpusem_stop_at(of, outcome->lane, GPUSEM_STOP_INVALID, "%s (0x%" PRIx64 ")", outcome->cause,
                       outcome->address);
    else if (outcome->fault == GPUSEM_FAULT_INVALID)
        gpusem_stop_at(of, outcome->lane, GPUSEM_STOP_INVALID, "%s,", outcome->cause);
    else
        gpusem_stop_at_access(of, outcome->lane,
                              outcome->fault == GPUSEM_FAULT_MISALIGNED ? GPUSEM_STOP_MISALIGNED
                                                                        : GPUSEM_STOP_OUT_OF_RANGE,
                              outcome->space, outcome->address);
}

bool gpusem_check_step(warp *of, uint64_t active, gpusem_status status, const gpusem_outcome *outcome)
{
    const gpusem_insn *insn = of->block->run->code->insns[of->stepping];
    if (status == GPUSEM_OK && outcome->kind != GPUSEM_OUTCOME_FAULT)
        return true;
    if (status == GPUSEM_OK)
        stop_at_fault(of, outcome);
    else if (insn)
        gpusem_stop_at(of, first_lane(active), GPUSEM_STOP_UNSUPPORTED, "cannot step '%s': %s%s%s",
                       gpusem_insn_text(insn), gpusem_status_text(status), outcome->cause ? ": " : "",
                       outcome->cause ? outcome->cause : "");
    else
        gpusem_stop_at(of, first_lane(active), GPUSEM_STOP_BAD_TARGET,
                       "the warp runs into bytes that are no instruction");
    return false;
}

/* The report gets the first place that is said. */
static void say_waiting(const warp *of, uint64_t lanes, size_t insn, bool is_at_mbarrier)
{
    run *launch = of->block->run;
    gpusem_report place = launch->report;
    set_place(&place, of, first_lane(lanes), insn);
    gpusem_say_more(launch->error, "\n");
    if (launch->cluster_blocks > 1)
        gpusem_say_more(launch->error, "block " TRIPLE ", ", TRIPLE_OF(place.block));
    gpusem_say_more(launch->error, "warp %u, lanes 0x%" PRIx64 ", from thread " TRIPLE ",", of->number, lanes,
                    TRIPLE_OF(place.thread));
    if (is_at_mbarrier) {
        gpusem_say_more(launch->error,
                        " on the mbarrier at 0x%" PRIx64 ", whose phase lacks %" PRIu32
                        " arrivals and %" PRId32 " bytes,",
                        of->tested, of->pending_arrivals, of->pending_bytes);
        place.space = GPUSEM_SPACE_SHARED;
        place.accessed = of->tested;
    }
    launch->report = launch->report.insn ? launch->report : place;
    say_instruction(launch, &place, "");
}

/* Those at mbarriers come first, since they are the likely cause and the message may not hold all. */
void gpusem_stop_at_deadlock(cluster *stuck)
{
    run *launch = stuck->run;
    const size_t count = (size_t)launch->cluster_blocks * launch->warp_count;
    if (!begin_stop(launch, GPUSEM_ERROR_STOPPED, GPUSEM_STOP_DEADLOCK))
        return;
    gpusem_say(launch->error, "deadlock in %sblock " TRIPLE " of the kernel %s: all of these wait",
               launch->cluster_blocks > 1 ? "the cluster of " : "", TRIPLE_OF(stuck->blocks->index),
               launch->kernel->shown.name);
    for (size_t i = 0; i < 2 * count; i++) {
        const size_t number = i < count ? i : i - count;
        const warp *each = &stuck->blocks[number / launch->warp_count].warps[number % launch->warp_count];
        const uint64_t testing = each->has_failed_test ? each->paused : 0;
        if (i < count && testing)
            say_waiting(each, testing, each->test_insn, true);
        for (const group *lanes = each->groups; i >= count && lanes < each->groups + each->group_count;
             lanes++) {
            if (lanes->lanes & ~testing)
                say_waiting(each, lanes->lanes, lanes->at.insn, false);
        }
    }
    pthread_mutex_unlock(&launch->lock);
}
