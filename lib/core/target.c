/* CPU levels, and the queries on an open target. */
#include "lib/core/target.h"

static const struct {
    const char *name;
    enum native_level level;
} cpus[] = {
    [GPUSEM_CPU_BEST] = {"best", NATIVE_BASELINE},   [GPUSEM_CPU_BASELINE] = {"baseline", NATIVE_BASELINE},
    [GPUSEM_CPU_AVX2] = {"avx2", NATIVE_AVX2},       [GPUSEM_CPU_NEON] = {"neon", NATIVE_NEON},
    [GPUSEM_CPU_AVX512] = {"avx512", NATIVE_AVX512},
};

enum {
    CPU_COUNT = sizeof cpus / sizeof *cpus
};

const char *gpusem_cpu_name(gpusem_cpu cpu)
{
    return (size_t)cpu < CPU_COUNT ? cpus[cpu].name : NULL;
}

bool gpusem_cpu_available(gpusem_cpu cpu)
{
    return (size_t)cpu < CPU_COUNT && gpusem_native_has_level(cpus[cpu].level);
}

void gpusem_set_cpu(gpusem_target *target, gpusem_cpu wanted)
{
    unsigned cpu = wanted == GPUSEM_CPU_BEST ? CPU_COUNT - 1 : wanted;
    while (wanted == GPUSEM_CPU_BEST && !gpusem_native_gains_from(cpus[cpu].level))
        cpu--;
    target->cpu = (gpusem_cpu)cpu;
    target->level = cpus[cpu].level;
}

const char *gpusem_target_name(const gpusem_target *target)
{
    return target ? target->arch->name : NULL;
}

gpusem_status gpusem_target_architecture(const gpusem_target *target, gpusem_architecture *described)
{
    if (!target)
        return GPUSEM_ERROR_ARGUMENT;
    const architecture *arch = target->arch;
    const gpusem_architecture known = {
        .size = sizeof known,
        .chip = arch->chip,
        .isa = (gpusem_isa)arch->isa,
        .lanes = arch->lanes,
        .shortest_insn = arch->shortest_insn,
        .longest_insn = arch->longest_insn,
        .general_registers = arch->registers[GPUSEM_FILE_GENERAL],
        .predicate_registers = arch->registers[GPUSEM_FILE_PREDICATE],
        .uniform_registers = arch->registers[GPUSEM_FILE_UNIFORM],
        .uniform_predicate_registers = arch->registers[GPUSEM_FILE_UNIFORM_PREDICATE],
        .barrier_registers = arch->registers[GPUSEM_FILE_BARRIER],
        .vector_registers = arch->registers[GPUSEM_FILE_VECTOR],
        .scalar_registers = arch->registers[GPUSEM_FILE_SCALAR],
        .has_exec = arch->has_exec,
        .has_clusters = arch->has_clusters,
        .has_tensor_memory = arch->has_tensor_memory,
        .has_mode = arch->has_mode,
        .is_sfu_modelled = arch->sfu == SFU_MODELLED,
        .accumulator_registers = arch->registers[GPUSEM_FILE_ACCUMULATOR],
        .has_ieee_mode = arch->has_mode && !arch->lacks_ieee_mode,
        .packs_thread_ids = arch->packs_thread_ids,
        .has_group_ids_in_ttmp = arch->has_group_ids_in_ttmp,
        .has_scratch_offset = arch->has_scratch_offset,
    };
    return copy_sized(described, &known);
}

gpusem_cpu gpusem_target_cpu(const gpusem_target *target)
{
    return target ? target->cpu : GPUSEM_CPU_BEST;
}

void gpusem_write_targets(writer *out, const isa_tables *tables, target_set targets)
{
    int first = __builtin_ctzll(targets);
    if (targets == sem_ones((unsigned)tables->target_count) >> first << first) {
        gpusem_write(out, "%s or later", tables->targets[first].chip);
        return;
    }
    gpusem_write(out, "one of");
    gpusem_write_chips(out, tables, targets);
}

void gpusem_write_chips(writer *out, const isa_tables *tables, target_set targets)
{
    for (size_t i = 0; i < tables->target_count; i++) {
        const bool is_second_wave_size = strchr(tables->targets[i].chip, ':') && (targets >> (i - 1) & 1);
        const bool lacks_wave64 = i + 1 < tables->target_count && strchr(tables->targets[i + 1].chip, ':') &&
                                  !(targets >> (i + 1) & 1);
        if ((targets >> i & 1) && !is_second_wave_size)
            gpusem_write(out, " %s%s", tables->targets[i].chip, lacks_wave64 ? ":wave32" : "");
    }
}
