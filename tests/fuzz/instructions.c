/* Fuzz targets for the parsers, the decoders and the readers of files. */
#include "fuzz.h"
#include "lib/cli/cli.h"

#include <sys/mman.h>
#include <unistd.h>

static void ask_everything(const gpusem_insn *insn)
{
    gpusem_access accesses[300];
    gpusem_operand operand = {.size = sizeof operand};
    gpusem_enumerator enumerator = {.size = sizeof enumerator};
    const size_t count =
        gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, accesses, sizeof accesses / sizeof *accesses);
    for (size_t i = 0; i < count; i++)
        require(accesses[i].name && *accesses[i].name, "an access has a name", insn);
    for (size_t i = 0; i < gpusem_insn_operand_count(insn); i++)
        require(gpusem_insn_operand(insn, i, &operand) == GPUSEM_OK, "each operand is there", insn);
    for (int attribute = 0; attribute <= GPUSEM_ATTRIBUTE_KMCNT; attribute++)
        gpusem_insn_attribute(insn, (gpusem_attribute)attribute);
    gpusem_insn_enumerator(insn, 0, &enumerator);

    uint64_t inputs[MAX_SLOTS];
    uint64_t results[3][MAX_SLOTS] = {0};
    if (gpusem_cases(insn, count, 1, 1, inputs) != GPUSEM_OK ||
        gpusem_eval(insn, GPUSEM_ENGINE_NATIVE, inputs, results[0]) != GPUSEM_OK)
        return;
    gpusem_guaranteed(insn, inputs, results[2]);
    require(gpusem_eval(insn, GPUSEM_ENGINE_REFERENCE, inputs, results[1]) != GPUSEM_OK ||
                memcmp(results[0], results[1], sizeof *results) == 0,
            "the engines agree", insn);
}

static void print_then_parse(const gpusem_target *target, const gpusem_insn *insn)
{
    gpusem_insn *again = NULL;
    gpusem_insn_parse(target, gpusem_insn_text(insn), &again, NULL);
    require(again && strcmp(gpusem_insn_text(again), gpusem_insn_text(insn)) == 0,
            "its text parses to itself", insn);
    gpusem_insn_free(again);
}

static void encode_then_decode(const gpusem_target *target, const gpusem_insn *insn)
{
    unsigned char bytes[2][32];
    const size_t size = gpusem_insn_bytes(insn, bytes[0], sizeof *bytes);
    gpusem_insn *again = NULL;
    if (size == 0)
        return;
    gpusem_insn_decode(target, bytes[0], size, gpusem_insn_address(insn), &again, NULL);
    require(gpusem_insn_bytes(again, bytes[1], sizeof *bytes) == size &&
                memcmp(bytes[0], bytes[1], size) == 0,
            "its bytes decode to themselves", insn);
    /* On gfx8 one opcode has two names, and no encoding has the size of an image's address. From gfx10 on, a
     * scalar load's offset is the same with `null` as without. */
    const bool has_null = strstr(gpusem_insn_text(insn), "null") || strstr(gpusem_insn_text(again), "null");
    require(strcmp(gpusem_insn_text(again), gpusem_insn_text(insn)) == 0 ||
                (has_null && strncmp(gpusem_insn_text(insn), "s_", 2) == 0) ||
                strstr(gpusem_insn_text(insn), "v_mul_lo_i32") || strstr(gpusem_insn_text(insn), "image_"),
            "its bytes decode to its text", insn);
    gpusem_insn_free(again);
}

void fuzz_text(const gpusem_target *target, const char *data, size_t size)
{
    (void)size;
    GPUSEM_DECLARE_ERROR(error);
    gpusem_insn *insn = NULL;
    if (gpusem_insn_parse(target, data, &insn, &error) != GPUSEM_OK) {
        require(!insn && *error.message, "a refusal has a message", insn);
        return;
    }
    ask_everything(insn);
    print_then_parse(target, insn);
    encode_then_decode(target, insn);
    gpusem_insn_free(insn);
}

void fuzz_bytes(const gpusem_target *target, const char *data, size_t size)
{
    GPUSEM_DECLARE_ERROR(error);
    gpusem_insn *insn = NULL;
    unsigned char bytes[32];
    size_t length = 0;
    size_t count = 0;
    const gpusem_status status = gpusem_insn_decode(target, data, size, 0, &insn, &error);
    require(gpusem_decode_accesses(target, data, size, &length, NULL, &count) == status &&
                count == gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, NULL, 0),
            "both ways of decoding agree", insn);
    if (status != GPUSEM_OK)
        return;
    require(gpusem_insn_bytes(insn, bytes, sizeof bytes) == length && memcmp(bytes, data, length) == 0,
            "it keeps its bytes", insn);
    ask_everything(insn);
    print_then_parse(target, insn);
    gpusem_insn_free(insn);
}

/* In pieces, so that anything may fall on a buffer's edge. */
size_t read_some(void *context, char *buffer, size_t capacity)
{
    unread *rest = context;
    size_t length = rest->size < capacity ? rest->size : capacity;
    length = length < 61 ? length : 61;
    memcpy(buffer, rest->data, length);
    *rest = (unread){rest->data + length, rest->size - length};
    return length;
}

void fuzz_listing(const gpusem_target *target, const char *data, size_t size)
{
    GPUSEM_DECLARE_ERROR(error);
    gpusem_reader *reader = NULL;
    gpusem_module *module = NULL;
    gpusem_insn *insn = NULL;
    unread rest = {data, size};
    gpusem_reader_open(target, read_some, &rest, &reader);
    for (size_t count = 0; gpusem_reader_next(reader, &insn, &error) != GPUSEM_END; count++) {
        require(count <= size && error.line > 0, "a reader goes forward, and knows its line", insn);
        gpusem_insn_free(insn);
    }
    gpusem_reader_free(reader);
    rest = (unread){data, size};
    gpusem_module_read(target, NULL, read_some, &rest, &module, &error);
    gpusem_module_free(module);
}

void fuzz_vectors(const gpusem_target *target, const char *data, size_t size)
{
    static int file;
    char path[32];
    file = file ? file : memfd_create("vectors", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    /* A digest of many cases is slow, and rightly so. */
    if (memmem(data, size, "digest", strlen("digest")) && (size > 100 || !strstr(data, "mixed 9 0x")))
        return;
    require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size, "the file is written",
            NULL);
    char *paths[] = {path};
    check_command.run(
        &(options){.target = gpusem_target_name(target), .arguments = paths, .argument_count = 1});
    eval_command.run(&(options){.target = gpusem_target_name(target), .file = path});
}
