/* `gpusem info`: prints one instruction's operands, accesses, attributes and encoding. */
#include "describe.h"

static void record_slots(record *out, const char *key, const gpusem_insn *insn, gpusem_direction direction)
{
    record_key(out, key);
    fputs(out->json ? "[" : "", stdout);
    for (size_t i = 0; i < gpusem_insn_slot_count(insn, direction); i++) {
        gpusem_slot slot = slot_of(insn, direction, i);
        fputs(i > 0 ? ", " : "", stdout);
        if (!out->json) {
            printf("%s %s%s%s", gpusem_type_name(slot.type), slot.name, slot.high_name ? ":" : "",
                   slot.high_name ? slot.high_name : "");
            continue;
        }
        record member = record_begin(true);
        record_text(&member, "name", slot.name);
        record_text(&member, "high_name", slot.high_name);
        record_text(&member, "type", gpusem_type_name(slot.type));
        record_number(&member, "bits", slot.bits);
        record_number(&member, "operand", slot.operand);
        record_number(&member, "element", slot.element);
        record_end(&member);
    }
    fputs(out->json ? "]" : "", stdout);
}

/* The first target, in the library's order, on which the same text is legal. */
static const char *first_target(const gpusem_insn *insn)
{
    bool found = false;
    const char *name = NULL;
    for (size_t i = 0; !found && (name = gpusem_known_target(i)); i++) {
        gpusem_target *target = NULL;
        gpusem_insn *there = NULL;
        found = gpusem_target_open(name, NULL, &target, NULL) == GPUSEM_OK &&
                gpusem_insn_parse(target, gpusem_insn_text(insn), &there, NULL) == GPUSEM_OK;
        gpusem_insn_free(there);
        gpusem_target_free(target);
    }
    return name;
}

static void record_accesses(record *out, const gpusem_insn *insn)
{
    static const struct {
        const char *key;
        unsigned flags, files;
    } lists[] = {
        {"reads", GPUSEM_ACCESS_READ, REGISTER_FILES},
        {"writes", GPUSEM_ACCESS_WRITE, REGISTER_FILES},
        {"indirect", GPUSEM_ACCESS_INDIRECT, REGISTER_FILES},
        {"special_reads", GPUSEM_ACCESS_READ, 1U << GPUSEM_FILE_SPECIAL},
        {"special_writes", GPUSEM_ACCESS_WRITE, 1U << GPUSEM_FILE_SPECIAL},
        {"constant_reads", GPUSEM_ACCESS_READ, 1U << GPUSEM_FILE_CONSTANT},
        {"barrier_reads", GPUSEM_ACCESS_READ, 1U << GPUSEM_FILE_BARRIER | 1U << GPUSEM_FILE_SCOREBOARD},
        {"barrier_writes", GPUSEM_ACCESS_WRITE, 1U << GPUSEM_FILE_BARRIER},
        {"memory_reads", GPUSEM_ACCESS_READ, 1U << GPUSEM_FILE_MEMORY},
        {"memory_writes", GPUSEM_ACCESS_WRITE, 1U << GPUSEM_FILE_MEMORY},
    };
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        const name_list names = accessed_names(insn, lists[i].flags, lists[i].files);
        record_names(out, lists[i].key, &names);
    }
}

static void record_encoding(record *out, const gpusem_insn *insn)
{
    unsigned char bytes[32];
    char hex[2 * sizeof bytes + 1];
    const size_t size = gpusem_insn_bytes(insn, bytes, sizeof bytes);
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
    if (gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_OPCODE) != GPUSEM_NOT_APPLICABLE) {
        record_number(out, "opcode", (unsigned long)gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_OPCODE));
        record_text(out, "bytes", size ? hex : NULL);
    }
}

static void record_enumerators(record *out, const gpusem_insn *insn)
{
    gpusem_enumerator found = {.size = sizeof found};
    if (!out->json && gpusem_insn_enumerator(insn, 0, &found) != GPUSEM_OK)
        return;
    record_key(out, "enumerators");
    fputs(out->json ? "[" : "", stdout);
    for (size_t i = 0; gpusem_insn_enumerator(insn, i, &found) == GPUSEM_OK; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        printf(out->json ? "{\"enumeration\": \"%s\", \"name\": \"%s\", \"value\": %u}" : "%s %s (%u)",
               found.enumeration, found.name, (unsigned)found.value);
    }
    fputs(out->json ? "]" : "", stdout);
}

static int print_info(const options *given, const gpusem_target *target, const gpusem_insn *insn)
{
    const gpusem_form *form = gpusem_insn_form(insn);
    name_list modifiers = {0};
    for (size_t i = 0; gpusem_insn_modifier(insn, i); i++)
        add_name(&modifiers, gpusem_insn_modifier(insn, i));

    record out = record_begin(given->json);
    record_text(&out, "text", gpusem_insn_text(insn));
    record_text(&out, "mnemonic", gpusem_form_mnemonic(form));
    record_text(&out, "form", gpusem_form_name(form));
    record_number(&out, "form_id", gpusem_form_id(form));
    record_names(&out, "modifiers", &modifiers);
    record_enumerators(&out, insn);
    record_accesses(&out, insn);
    record_slots(&out, "inputs", insn, GPUSEM_INPUT);
    record_slots(&out, "outputs", insn, GPUSEM_OUTPUT);
    record_text(&out, "target", gpusem_target_name(target));
    record_text(&out, "first_target", first_target(insn));
    record_attributes(&out, insn);
    record_encoding(&out, insn);
    record_end(&out);
    fputs(given->json ? "\n" : "", stdout);
    return EXIT_OK;
}

static int run_info(const options *given)
{
    return with_instruction(given, print_info);
}

const command info_command = {
    .name = "info",
    .run = run_info,
    .option_letters = "tJT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Show everything that is known of one instruction",
    .help =
        "Usage: gpusem info -t TARGET [--json] INSN\n"
        "Shows an instruction's registers, attributes and grade. INSN may be an LLVM intrinsic's name.\n" SFU_TABLE_HELP
        "\n"
        "Examples:\n"
        "  gpusem info -t ptx:sm_86 '@p madc.hi.cc.u32 d, a, b, c'\n"
        "  gpusem info -t ptx:sm_86 --json llvm.nvvm.f2ll.rz\n",
};
