/* A step touches exactly the registers that the access sets name. */
#include "warp.h"

#include <stddef.h>

enum {
    WORDS = sizeof(register_files) / sizeof(uint32_t),
    TRIALS = 48,
    SEEN_LANES = 32, /* of tensor memory: those of the first warp */
};

/* A range of words in the warp's register files. */
typedef struct range {
    size_t first, count;
    size_t number; /* of its register in the access */
    uint32_t flags;
    gpusem_access access;
} range;

typedef struct run {
    uint32_t before[WORDS], after[WORDS];
    uint64_t seen; /* a hash of the transfers and the outcome */
    uint64_t held; /* a hash of the work that it began. The padding in that may depend on the layout */
    bool has_stepped, has_faulted;
} run;

static test_warp *warp;
static uint64_t seen, random_state, seed;
static range ranges[1024];
static size_t range_count, stepped;
static run runs[2];

/* Tensor memory is only there for the instructions that use it, since it is slow to fill and to hash. */
static gpusem_tensor_memory tensor_memories[2];
static uint32_t allocated;
static gpusem_work begun[32];
static size_t begun_count;

static void see(uint64_t value)
{
    seen += value;
    seen = next_random(&seen);
}

static uint64_t transfer(void *context, const gpusem_transfer *request)
{
    (void)context;
    see(request->mask + request->flags);
    for (size_t lane = 0; lane < 64; lane++) {
        unsigned char *data = (unsigned char *)request->data + lane * request->bytes;
        for (size_t i = 0; i < request->bytes && request->mask >> lane & 1; i++) {
            see(request->addresses[lane] + request->space);
            if (request->flags & GPUSEM_TRANSFER_STORE)
                see(data[i]);
            else
                data[i] = request->addresses[lane] & 0x100 ? (unsigned char)(seen >> 32) : 0;
        }
    }
    return 0;
}

static bool read_special(void *context, const gpusem_special *special, uint64_t *values)
{
    (void)context;
    for (unsigned lane = 0; lane < warp->view.lanes; lane++)
        values[lane] = special->role + lane + 1;
    return true;
}

static void defer(void *context, const gpusem_work *work)
{
    (void)context;
    begun[begun_count++] = *work;
}

/* Random descriptors are seldom valid, so what the work holds counts as much as what it does. */
static uint64_t finish_work(void)
{
    gpusem_outcome outcome = {.size = sizeof outcome};
    uint64_t held = 0;
    for (const gpusem_work *each = begun; each < begun + begun_count; each++) {
        for (size_t i = 0; i < LENGTH(each->operands); i++) {
            held += each->operands[i];
            held = next_random(&held);
        }
    }
    if (begun_count)
        see(gpusem_step_finish(begun, GPUSEM_ENGINE_NATIVE, &warp->view, &outcome));
    see(outcome.kind);
    return held;
}

static void fill_tensor_memory(gpusem_tensor_memory *memory)
{
    for (uint32_t lane = 0; lane < SEEN_LANES; lane++) {
        for (uint32_t column = 0; column < GPUSEM_TENSOR_COLUMNS; column++)
            memory->words[lane][column] = (lane << 9 | column) * 0x9e3779b1;
    }
    memory->size = sizeof *memory;
    memory->allocated = allocated;
    memory->is_relinquished = false;
}

static void see_tensor_memory(const gpusem_tensor_memory *memory)
{
    uint64_t sum = memory->allocated;
    for (uint32_t lane = 0; lane < SEEN_LANES; lane++) {
        for (uint32_t column = 0; column < GPUSEM_TENSOR_COLUMNS; column++)
            sum += (uint64_t)memory->words[lane][column] * (lane << 10 | column << 1 | 1);
    }
    see(sum);
}

static void add_range(const gpusem_insn *insn, const gpusem_access *access)
{
    static const size_t predicates = offsetof(register_files, p) / 4;
    static const size_t uniforms = offsetof(register_files, u) / 4;
    const size_t starts[GPUSEM_FILE_SCALAR + 1] = {
        [GPUSEM_FILE_PREDICATE] = predicates,
        [GPUSEM_FILE_FLAG] = predicates,
        [GPUSEM_FILE_UNIFORM] = uniforms,
        [GPUSEM_FILE_UNIFORM_PREDICATE] = uniforms + GPUSEM_UNIFORM_PREDICATE,
        [GPUSEM_FILE_BARRIER] = uniforms + GPUSEM_UNIFORM_BARRIER,
        [GPUSEM_FILE_SCALAR] = uniforms,
    };
    gpusem_operand operand = {.size = sizeof operand};
    gpusem_insn_operand(insn, access->operand, &operand);
    for (size_t i = 0; i < (operand.bits > 32 ? operand.bits / 32 : access->count); i++) {
        if (has_lanes(access) || starts[access->file])
            ranges[range_count++] = (range){has_lanes(access) ? 64 * (first_word_of(access) + i)
                                                              : starts[access->file] + access->first + i,
                                            has_lanes(access) ? 64 : 1, i, access->flags, *access};
    }
}

/* Fills registers at random, but mostly so that addresses are aligned, masks are full and values compare
 * equal. */
static void scramble(uint32_t *words, size_t first, size_t count, unsigned trial)
{
    static const uint32_t kept[] = {0xfffffe00, 0x100, 0x1100, 0xffffffff, 3, 0};
    for (size_t i = first; i < first + count; i++) {
        const bool is_uniform = i >= offsetof(register_files, p) / 4;
        const uint64_t random = next_random(&random_state);
        words[i] = (uint32_t)(random >> 32) & kept[is_uniform && trial % 2 ? random % 5 : trial / 2 % 6];
        words[i] += is_uniform ? 0 : trial / 12 % 2 * 8;
    }
}

static void step(const gpusem_insn *insn, run *made)
{
    gpusem_outcome *outcome = &warp->outcome;
    memcpy(&warp->files, made->before, sizeof warp->files);
    /* No set shows the indexing of registers that a bit of MODE turns on. */
    const bool is_vector = target_is("gcn") && gpusem_insn_text(insn)[0] == 'v';
    const uint32_t indexing = is_vector ? warp->files.u[GPUSEM_SCALAR_MODE] & 1 << 27 : 0;
    warp->files.u[GPUSEM_SCALAR_MODE] ^= indexing;
    *outcome = (gpusem_outcome){.size = sizeof *outcome};
    seen = begun_count = 0;
    for (size_t i = 0; warp->view.tensor_memory && i < 2; i++)
        fill_tensor_memory(&tensor_memories[i]);
    made->has_stepped = gpusem_step(insn, GPUSEM_ENGINE_NATIVE, &warp->view, outcome) == GPUSEM_OK;
    made->has_faulted = outcome->kind == GPUSEM_OUTCOME_FAULT;
    if (outcome->kind == GPUSEM_OUTCOME_BARRIER)
        gpusem_step_release(insn, &warp->view, 64, 64);
    if (outcome->kind == GPUSEM_OUTCOME_ARRIVE)
        gpusem_step_release(insn, &warp->view, 0, 0);
    made->held = finish_work();
    if (warp->view.tensor_memory)
        see_tensor_memory(tensor_memories);
    const uint64_t told[] = {outcome->kind,  outcome->lanes,   outcome->target,
                             outcome->again, outcome->number,  outcome->count,
                             outcome->votes, outcome->awaited, outcome->address};
    for (size_t i = 0; i < LENGTH(told); i++)
        see(told[i]);
    made->seen = seen;
    warp->files.u[GPUSEM_SCALAR_MODE] ^= indexing;
    memcpy(made->after, &warp->files, sizeof warp->files);
}

/* A bit that neither run wrote may differ. */
static bool runs_agree(void)
{
    uint32_t differences = 0;
    for (const range *each = ranges; each < ranges + range_count; each++) {
        for (size_t i = each->first; i < each->first + each->count && each->flags & GPUSEM_ACCESS_WRITE; i++)
            differences |= (runs[0].after[i] ^ runs[1].after[i]) &
                           ((runs[0].after[i] ^ runs[0].before[i]) | (runs[1].after[i] ^ runs[1].before[i]));
    }
    return !differences && runs[0].seen == runs[1].seen && runs[0].held == runs[1].held;
}

static void copy_ranges(uint32_t *to, const uint32_t *from, uint32_t flag)
{
    for (const range *each = ranges; each < ranges + range_count; each++)
        memcpy(to + each->first, from + each->first, each->flags & flag ? 4 * each->count : 0);
}

static void begin_trial(unsigned trial)
{
    for (const range *each = ranges; each < ranges + range_count; each++)
        scramble(runs[0].before, each->first, each->count, each->flags & GPUSEM_ACCESS_READ ? trial : 6);
    allocated = trial % 7 == 3 ? 0 : 0xffff;
    warp->view.active = trial % 5 == 4 ? 0xffff0ff0 : UINT32_MAX;
    for (size_t i = 0; i < 2 && trial % 5 != 4; i++)
        runs[0].before[offsetof(register_files, u[GPUSEM_SCALAR_EXEC]) / 4 + i] = UINT32_MAX;
}

static void check_nothing_else_is_touched(const gpusem_insn *insn, unsigned trial)
{
    static uint32_t expected[WORDS];
    const char *text = gpusem_insn_text(insn);
    begin_trial(trial);
    for (size_t i = 0; i < WORDS; i++)
        runs[1].before[i] = ~runs[0].before[i];
    copy_ranges(runs[1].before, runs[0].before, GPUSEM_ACCESS_READ);
    step(insn, &runs[0]);
    step(insn, &runs[1]);
    REQUIRE(runs_agree(), "%s reads more than its set", text);
    memcpy(expected, runs[0].before, sizeof expected);
    if (runs[0].has_stepped && !runs[0].has_faulted)
        copy_ranges(expected, runs[0].after, GPUSEM_ACCESS_WRITE);
    REQUIRE(memcmp(expected, runs[0].after, sizeof expected) == 0, "%s writes more than its set", text);
}

/* A lane-major file takes none of the short paths. */
static void check_other_layout(const gpusem_insn *insn)
{
    static uint32_t by_lane[64][FILE_WORDS];
    const gpusem_warp usual = warp->view;
    uint32_t(*const by_register)[64] = (uint32_t(*)[64])runs[0].before;
    const size_t lanes = usual.lanes;
    for (const range *each = ranges; each < ranges + range_count; each++) {
        for (size_t lane = 0; each->count == 64 && lane < lanes; lane++)
            by_lane[lane][each->first / 64] = by_register[each->first / 64][lane];
    }
    memcpy(runs[1].before, runs[0].before, sizeof runs[1].before);
    warp->view.registers = by_lane;
    warp->view.register_stride = sizeof(uint32_t);
    warp->view.lane_stride = sizeof *by_lane;
    step(insn, &runs[1]);
    warp->view = usual;
    for (const range *each = ranges; each < ranges + range_count; each++) {
        for (size_t lane = 0; each->count == 64 && lane < lanes; lane++)
            runs[1].after[each->first + lane] = by_lane[lane][each->first / 64];
    }
    REQUIRE(runs[0].seen == runs[1].seen && memcmp(runs[0].after, runs[1].after, sizeof runs[0].after) == 0,
            "%s depends on the layout", gpusem_insn_text(insn));
}

static bool matters(const gpusem_insn *insn, const range *one, uint32_t flag)
{
    for (unsigned trial = 0; trial < 8 * TRIALS; trial++) {
        begin_trial(trial);
        step(insn, &runs[0]);
        if (flag == GPUSEM_ACCESS_WRITE) {
            if (memcmp(runs[0].before + one->first, runs[0].after + one->first, 4 * one->count) != 0)
                return true;
            continue;
        }
        memcpy(runs[1].before, runs[0].before, sizeof runs[1].before);
        scramble(runs[1].before, one->first, one->count, (unsigned)(next_random(&random_state) % 12));
        step(insn, &runs[1]);
        if (!runs_agree())
            return true;
    }
    return false;
}

/* Whether the text has one of the words, which spaces separate. */
static bool has_any(const char *text, const char *words)
{
    char word[64];
    for (int length = 0; sscanf(words, "%63s%n", word, &length) == 1; words += length) {
        if (strstr(text, word))
            return true;
    }
    return false;
}

static bool is_excused_in_cluster(const char *text, const range *one)
{
    const char *name = one->access.name;
    /* A shared address has 32 bits, even in a wider register. */
    const bool is_high_word =
        one->number == 1 && has_any(text, "async bulk mapa getctarank tcgen05 cp_fenceproxy") &&
        (strcmp(name, "a") == 0 || has_any(name, "mbar") ||
         (strcmp(name, "dst") == 0 && !has_any(text, "bulk_group cp_fenceproxy")) ||
         (strcmp(name, "src") == 0 && has_any(text, "bulk_group cp_fenceproxy cluster.shared::cta")));
    char policy[32];
    snprintf(policy, sizeof policy, " desc[%s]", name);
    /* A query takes one field of the response, and im2col::w is unsupported. */
    return is_high_word || strcmp(name, "response") == 0 || strstr(text, policy) ||
           has_any(text, "im2col::w prefetch UTMAPF UBLKPF UTMACCTL");
}

static bool is_excused(const gpusem_insn *insn, const range *one)
{
    /* Hints, and what an instruction that does nothing here would have used. BREAK reads only to keep bits.
     */
    static const char *const mnemonics =
        " applypriority createpolicy discard fence nanosleep prefetch prefetchu BREAK PMTRIG CCTL CCTLL NANOSLEEP ds_nop s_atc_probe s_atc_probe_buffer s_ttracedata v_permlane64_b32 s_sendmsg s_sleep_var s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_expcnt s_waitcnt_lgkmcnt s_prefetch_inst s_prefetch_data s_buffer_prefetch_data s_prefetch_inst_pc_rel s_prefetch_data_pc_rel ";
    char mnemonic[80];
    snprintf(mnemonic, sizeof mnemonic, " %s ", gpusem_form_mnemonic(gpusem_insn_form(insn)));
    const gpusem_access *access = &one->access;
    const bool is_descriptor =
        access->file == GPUSEM_FILE_UNIFORM &&
        ((access->flags & GPUSEM_ACCESS_IMPLICIT) || (strstr(mnemonic, "LDGSTS") && one->number == 1));
    /* The warp's windows stand for FLAT_SCRATCH, and a scalar access needs no last word of its resource. */
    const bool is_spare_word = strstr(mnemonic, " s_buffer") && access->count == 4 && one->number == 3;
    /* A fragment of f16 has eight registers, even where its elements fit in fewer. */
    const bool is_repeated =
        strstr(gpusem_insn_text(insn), "wmma.mma") && strchr("ab", access->name[0]) && access->name[1] >= '2';
    /* ptxas compiles it to NOP. */
    const bool is_dropped = strstr(gpusem_insn_text(insn), "mbarrier.inval");
    /* An mbarrier's state has its phase and its count of pending arrivals in the high word. */
    const bool is_low_state = strstr(mnemonic, "mbarrier") && one->number == 0 &&
                              !strstr(gpusem_insn_text(insn), "parity") &&
                              (strcmp(access->name, "phase") == 0 || strcmp(access->name, "state") == 0) &&
                              !(access->flags & GPUSEM_ACCESS_WRITE);
    /* A load of a half and s_set_gpr_idx read only to keep bits, and a single lane, or a source in memory,
     * too seldom has the values that matter. */
    const bool is_unseen =
        ((access->flags & GPUSEM_ACCESS_PARTIAL) && strstr(mnemonic, "d16")) || strstr(mnemonic, "gpr_idx") ||
        (mnemonic[1] == 's' && strstr(mnemonic, "_atomic_")) ||
        (strstr(mnemonic, "src2") && strcmp(access->name, "mode") == 0 && !target_is("gcn:gfx803"));
    return strstr(mnemonics, mnemonic) || is_low_state || is_unseen ||
           is_excused_in_cluster(gpusem_insn_text(insn), one) ||
           strstr(gpusem_insn_text(insn), "cp.async.mbarrier.arrive") || is_dropped ||
           (range_count == warp->view.lanes / 32 && strstr(access->name, "exec") &&
            !(access->flags & GPUSEM_ACCESS_WRITE) && !strstr(mnemonic, "branch")) ||
           is_repeated || is_descriptor || is_spare_word || strcmp(access->name, "policy") == 0 ||
           strcmp(access->name, "hint") == 0 || strstr(access->name, "flat_scratch");
}

static void check(const gpusem_insn *insn)
{
    gpusem_access accesses[512];
    const size_t count = gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, accesses, LENGTH(accesses));
    range_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (accesses[i].flags & GPUSEM_ACCESS_INDIRECT)
            return;
        add_range(insn, &accesses[i]);
    }
    /* What BAR.RED leaves for B2R is no register. */
    const char *text = gpusem_insn_text(insn);
    const size_t tally = offsetof(register_files, u[GPUSEM_UNIFORM_TALLY]) / 4;
    if (strstr(text, "BAR.RED") || strstr(text, "B2R"))
        ranges[range_count++] = (range){tally,
                                        2,
                                        0,
                                        strstr(text, "B2R") ? GPUSEM_ACCESS_READ : GPUSEM_ACCESS_WRITE,
                                        {.name = "the tally"}};
    warp->view.tensor_memory = has_any(text, "tcgen05 UTC tmem[") ? tensor_memories : NULL;
    bool has_run = false;
    for (unsigned trial = 0; trial < 12 && (trial == 0 || runs[0].has_stepped);
         trial += 1 + (unsigned)stepped % 3) {
        check_nothing_else_is_touched(insn, trial);
        check_other_layout(insn);
        has_run |=
            runs[0].has_stepped && !runs[0].has_faulted && warp->outcome.kind != GPUSEM_OUTCOME_CONVERGE;
    }
    stepped += has_run;
    /* That a per-thread computation needs all of its sets is tested with its evaluation. Other
     * operands than the plain ones may be misaligned, or may always be out of range. */
    if (!has_run || seed ||
        (gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_GRADE) != GPUSEM_GRADE_DESCRIBED &&
         (is_per_thread(insn) || target_is("gcn"))))
        return;
    compared++;
    for (const range *each = ranges; each < ranges + range_count; each++) {
        for (uint32_t flag = GPUSEM_ACCESS_READ; flag <= GPUSEM_ACCESS_WRITE; flag++)
            REQUIRE(!(each->flags & flag) || is_excused(insn, each) || matters(insn, each, flag),
                    "%s does not %s %s\n", gpusem_insn_text(insn),
                    flag == GPUSEM_ACCESS_READ ? "read" : "write", each->access.name);
    }
}

static void check_in_module(const gpusem_insn *insn)
{
    visit_in_module(insn, check);
}

static void check_samples(const char *name, size_t stride, variant_visitor *visit)
{
    use_target(name);
    warp = new_warp();
    warp->view.transfer = transfer;
    warp->view.special = read_special;
    warp->view.defer = defer;
    warp->view.peer_tensor_memory = &tensor_memories[1];
    warp->view.cluster_blocks = 2;
    warp->view.windows =
        (gpusem_windows){SHARED_WINDOW, 0x100000000100, UINT64_C(0x1100) << 32, UINT64_C(3) << 32};
    scramble(runs[0].before, 0, WORDS, 6);
    for (seed = 0; seed < 2; seed++)
        for_each_sample(target, stride, seed, false, visit);
    free(warp);
}

START_TEST(a_step_touches_exactly_its_sets)
{
    static const size_t least[ALL_FAMILIES] = {1900, 1000, 200, 280, 285, 600, 630, 420, 460};
    check_samples(full_targets[_i], _i == 0 ? 13 : 37, _i == 0 ? check_in_module : check);
    ck_assert_uint_gt(stepped, 1500);
    require_compared(least[_i]);
}
END_TEST

static void check_asynchronous(const gpusem_insn *insn)
{
    if (has_any(gpusem_insn_text(insn),
                "wgmma GMMA UTC tmem[ UTMA UBLK STAS REDAS UCGABAR UGETNEXTWORKID UMEMSETS"))
        (target_is("ptx") ? check_in_module : check)(insn);
}

START_TEST(so_do_the_asynchronous_units)
{
    static const struct {
        const char *name;
        size_t stride, least;
    } rows[] = {{"ptx:sm_90a", 97, 65}, {"sass:sm_90a", 97, 60}, {"sass:sm_103a", 37, 70}};
    check_samples(rows[_i].name, rows[_i].stride, check_asynchronous);
    require_compared(rows[_i].least);
}
END_TEST

void add_step_set_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_step_touches_exactly_its_sets, 0, ALL_FAMILIES);
    tcase_add_loop_test(tests, so_do_the_asynchronous_units, 0, 3);
}
