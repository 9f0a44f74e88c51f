/* `gpusem regs`: lists each instruction's reads and writes, from text, hex bytes or a binary file. */
#include "binary.h"
#include "input.h"
#include "sets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

enum {
    LONGEST_PIPE = 1 << 30
};

/* An input file, with the first bytes that were read to tell its kind. They are kept here because a pipe
 * cannot be rewound. */
typedef struct input {
    FILE *file;
    const char *path;
    char head[sizeof BUNDLE_MAGIC - 1];
    size_t unread; /* of the head */
} input;

static size_t read_input(void *context, char *buffer, size_t capacity)
{
    input *from = context;
    const size_t from_head = from->unread < capacity ? from->unread : capacity;
    if (from_head == 0)
        return fread(buffer, 1, capacity, from->file);
    memcpy(buffer, from->head, from_head);
    from->unread -= from_head;
    memmove(from->head, from->head + from_head, from->unread);
    return from_head;
}

/* The library reads a file by its path piece by piece, so that a large one is never in memory. NULL for that.
 */
static char *read_unless_regular(input *from, size_t *size)
{
    struct stat about;
    if (from->file != stdin && fstat(fileno(from->file), &about) == 0 && S_ISREG(about.st_mode))
        return NULL;
    char *image = NULL;
    for (size_t capacity = 0, read = 1; read > 0 && *size <= LONGEST_PIPE; *size += read) {
        if (*size == capacity)
            image = resize(image, capacity += capacity / 2 + 65536, 1);
        read = read_input(from, image + *size, capacity - *size);
    }
    return image;
}

static int print_members(const options *given, input *from, bool is_text)
{
    size_t size = 0;
    char *image = read_unless_regular(from, &size);
    int status = EXIT_USAGE;
    if (size > LONGEST_PIPE)
        status = input_error("%s is larger than the limit of 1 GiB for a pipe", from->path);
    else if (!is_text || names_its_target(from->path, image, size))
        status = print_binary_sets(given, from->path, image, size);
    else if (given->function)
        usage_error("--function needs a binary file or a whole PTX module");
    else
        usage_error("a target is needed, as in -t ptx:sm_86");
    free(image);
    return status;
}

/* The bytes may have "0x", blanks, commas and brackets between them. Counts them all, and keeps those that
 * fit. Returns the column of a fault, or 0. */
static size_t read_hex_bytes(const char *text, unsigned char *bytes, size_t capacity, size_t *size)
{
    *size = 0;
    for (size_t at = 0; text[at] && text[at] != '#'; at++) {
        if (strchr(" \t,[]", text[at]))
            continue;
        at += text[at] == '0' && tolower((unsigned char)text[at + 1]) == 'x' ? 2 : 0;
        if (!isxdigit((unsigned char)text[at]) || !isxdigit((unsigned char)text[at + 1]))
            return at + 1;
        const char digits[] = {text[at], text[at + 1], '\0'};
        if (*size < capacity)
            bytes[*size] = (unsigned char)strtoul(digits, NULL, 16);
        ++*size;
        at++;
    }
    return 0;
}

static bool print_hex_line(const gpusem_target *target, const text_line *line, const char *path, bool json)
{
    GPUSEM_DECLARE_ERROR(error);
    gpusem_insn *insn = NULL;
    unsigned char bytes[32];
    size_t size = 0;
    const size_t column =
        line->odd_column ? line->odd_column : read_hex_bytes(line->text, bytes, sizeof bytes, &size);
    if (column)
        snprintf(error.message, error.capacity, "%s",
                 line->odd_column ? ODD_BYTE_MESSAGE : "expected a byte as two hex digits");
    else if (size > 0)
        gpusem_insn_decode(target, bytes, size < sizeof bytes ? size : sizeof bytes, 0, &insn, &error);
    if (insn && gpusem_insn_bytes(insn, NULL, 0) < size)
        snprintf(error.message, error.capacity, "more bytes than one instruction has");
    const bool is_good = error.message[0] == '\0';
    if (!is_good) {
        note_non_ascii(&error, line->text);
        report_at(path, line->number, column ? column : 1, error.message);
    } else if (insn) {
        print_sets(insn, (origin){.line = line->number}, json);
    }
    gpusem_insn_free(insn);
    return is_good;
}

static int print_hex_lines(const gpusem_target *target, const input *from, bool json)
{
    gpusem_insn *none = NULL;
    if (gpusem_insn_decode(target, "", 0, 0, &none, NULL) == GPUSEM_ERROR_UNSUPPORTED)
        return usage_error("--bytes needs an instruction set with an encoding, and PTX has none");
    bool all_good = true;
    for (text_line line = {0}; read_text_line(from->file, &line);)
        all_good &= print_hex_line(target, &line, from->path, json);
    return all_good ? EXIT_OK : EXIT_BAD_INPUT;
}

/* ELF, a fatbin, an archive or an offload bundle. A compressed bundle's magic number could start a label, but
 * for the small version after it. */
static bool is_binary(const input *from)
{
    static const char *const magics[] = {"\177ELF", "\x50\xed\x55\xba", "!<arch>", "!<thin>", BUNDLE_MAGIC};
    for (size_t i = 0; i < sizeof magics / sizeof *magics; i++) {
        if (strncmp(from->head, magics[i], strlen(magics[i])) == 0)
            return true;
    }
    return memcmp(from->head, "CCOB", 4) == 0 && from->unread > 5 && from->head[5] == '\0';
}

static int print_file(const options *given, const gpusem_target *target, input *from)
{
    if (given->bytes)
        return print_hex_lines(target, from, given->json);
    from->unread = fread(from->head, 1, sizeof from->head, from->file);
    if (is_binary(from) || !target || given->function)
        return print_members(given, from, !is_binary(from));
    return print_text_sets(target, read_input, from, from->path, given->json);
}

static int run_regs(const options *given)
{
    if (given->bytes && given->function)
        return usage_error("--bytes and --function do not go together");
    input from = {.path = given->argument_count ? given->arguments[0] : "-"};
    const bool needs_target =
        given->target || given->bytes || (given->argument_count == 0 && isatty(STDIN_FILENO));
    gpusem_target *target = needs_target ? open_target(given) : NULL;
    from.file = target || !needs_target ? open_input(from.path) : NULL;
    int status = from.file ? print_file(given, target, &from) : EXIT_USAGE;
    if (from.file && !close_input(from.file, from.path))
        status = EXIT_BAD_INPUT;
    gpusem_target_free(target);
    return status;
}

const command regs_command = {
    .name = "regs",
    .run = run_regs,
    .option_letters = "tJbN",
    .least_arguments = 0,
    .most_arguments = 1,
    .summary = "List the registers that each instruction of a file reads and writes",
    .help =
        "Usage: gpusem regs [-t TARGET] [--function PATTERN] [--bytes] [--json] [FILE]\n"
        "Prints one line per instruction: its text, a tab, its reads, a tab, its writes. FILE holds loose\n"
        "lines, a PTX module, AMD assembly, or a listing of nvdisasm, cuobjdump or llvm-objdump. Or it is a cubin,\n"
        "an AMDGPU object, a fatbin, an offload bundle, or a host object, archive, library or executable. Without\n"
        "it, or as '-', it is standard input. -t may be left out if the file names one target and no other.\n"
        "--function picks functions by a shell pattern, or by the plain name within a C++ symbol.\n"
        "With --bytes, each line is one instruction in hex, in memory order. With --json, each output line is an\n"
        "object. A bad instruction is reported, and the rest is still read.\n\n"
        "Examples:\n"
        "  echo 'IMAD.WIDE R2, R0, R3, c[0x0][0x160]' | gpusem regs -t sass:sm_86\n"
        "  gpusem regs kernel.cubin\n"
        "  gpusem regs -t sass:sm_86 --function saxpy a.out\n"
        "  gpusem regs -t gfx803 kernel.s\n"
        "  nvcc -ptx kernel.cu -o - | gpusem regs -t ptx:sm_86\n",
};
