/* Reads the options and the kernel's arguments. */
#include "request.h"

#include "../environment.h"

#include <errno.h>
#include <stdarg.h>

enum {
    USUAL_LIMIT = 1000000000,
    USUAL_BLOCK = 32,
    MAX_LOW_BUFFERS = 200, /* the program's variables follow so many, and else lie elsewhere */
};

void fail(const request *of, const char *format, ...)
{
    va_list arguments;
    fflush(stdout);
    fprintf(stderr, "%s: ", of->name);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized): started above */
    va_end(arguments);
    fputc('\n', stderr);
    _Exit(1);
}

static _Noreturn void misuse(const request *of, const char *why, const char *word)
{
    fprintf(stderr, "%s: %s '%s'; see --help\n", of->name, why, word);
    _Exit(2);
}

static _Noreturn void exceed(const request *of, const char *what, const char *word, uint64_t most)
{
    fprintf(stderr, "%s: bad %s '%s': the most is %llu\n", of->name, what, word, (unsigned long long)most);
    _Exit(2);
}

void *allocate(const request *of, size_t count, size_t size)
{
    void *block = calloc(count ? count : 1, size);
    if (!block)
        fail(of, "out of memory");
    return block;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Up to one of the `ends`, or the end of the text. A negative number wraps. */
static uint64_t read_number(const request *of, const char **text, const char *ends, uint64_t most)
{
    char *end = NULL;
    errno = 0;
    const uint64_t value = strtoull(*text, &end, 0);
    const bool fits = value <= most || (**text == '-' && -value <= most / 2 + 1);
    if (end == *text || !strchr(ends, *end))
        misuse(of, "bad number", *text);
    if (errno || !fits)
        exceed(of, "number", *text, most);
    *text = end + (*end != '\0');
    return value & (value > most ? most : UINT64_MAX);
}

static void read_sizes(const request *of, const char *text, uint32_t *sizes, uint64_t most)
{
    const char *whole = text;
    uint64_t product = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        sizes[axis] = *text || axis == 0 ? (uint32_t)read_number(of, &text, ",", UINT32_MAX) : 1;
        product *= sizes[axis];
        if (product == 0)
            misuse(of, "bad size", whole);
        if (product > most)
            exceed(of, "size", whole, most);
    }
    if (*text)
        misuse(of, "bad size", whole);
}

static uint64_t read_float(const request *of, const char *text, size_t size)
{
    char *end = NULL;
    const float single = strtof(text, &end);
    const double wide = strtod(text, &end);
    uint64_t bits = 0;
    if (end == text || *end)
        misuse(of, "bad number", text);
    memcpy(&bits, size == sizeof single ? (const void *)&single : &wide, size);
    return bits;
}

static gpusem_argument add_value(request *made, const char *text, const char *global)
{
    static const char *const numbers[] = {"u8:", "u16:", "u32:", "u64:", "f32:", "f64:"};
    given_value *added = &made->values[made->value_count++];
    const char *rest = strchr(text, ':') ? strchr(text, ':') + 1 : "";
    added->global = global;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        if (!after(text, numbers[i]))
            continue;
        const size_t size = strtoul(numbers[i] + 1, NULL, 10) / 8;
        const uint64_t bits = text[0] == 'f' ? read_float(made, rest, size)
                                             : read_number(made, &rest, "", UINT64_MAX >> (64 - 8 * size));
        added->contents = (bytes){memcpy(allocate(made, size, 1), &bits, size), size};
        return (gpusem_argument){GPUSEM_ARGUMENT_VALUE, added->contents.data, size};
    }
    added->is_read = after(text, "in:") || after(text, "inout:") || after(text, "value:");
    added->is_written = after(text, "out:") || after(text, "inout:");
    if (added->is_read) {
        added->contents = read_file(made, rest);
    } else if (added->is_written) {
        added->contents.size = read_number(made, &rest, ":", UINT32_MAX);
        added->contents.data = allocate(made, added->contents.size, 1);
    } else {
        misuse(made, "bad argument", text);
    }
    added->path = rest;
    return (gpusem_argument){after(text, "value:") ? GPUSEM_ARGUMENT_VALUE : GPUSEM_ARGUMENT_BUFFER,
                             added->contents.data, added->contents.size};
}

static bool read_flag(request *made, const char *name)
{
    if (strcmp(name, "--trace") == 0) {
        made->launch.before = trace_reads;
        made->launch.after = trace_writes;
        return true;
    }
    bool *flag = strcmp(name, "--count") == 0         ? &made->counts
                 : strcmp(name, "--lane-major") == 0  ? &made->launch.is_lane_major
                 : strcmp(name, "--cooperative") == 0 ? &made->launch.is_cooperative
                 : strcmp(name, "--late") == 0        ? &made->launch.is_late
                                                      : NULL;
    return flag && (*flag = true);
}

static bool read_amount(request *made, const char *name, const char *value)
{
    gpusem_launch *launch = &made->launch;
    if (strcmp(name, "--grid") == 0)
        read_sizes(made, value, launch->grid, UINT32_MAX);
    else if (strcmp(name, "--block") == 0)
        read_sizes(made, value, launch->block, 1024);
    else if (strcmp(name, "--cluster") == 0)
        read_sizes(made, value, launch->cluster, UINT32_MAX);
    else if (strcmp(name, "--shared") == 0)
        launch->shared_bytes = (uint32_t)read_number(made, &value, "", (1 << 24) - 1);
    else if (strcmp(name, "--stack") == 0)
        launch->stack_bytes = (uint32_t)read_number(made, &value, "", UINT32_MAX);
    else if (strcmp(name, "--heap") == 0)
        launch->heap_bytes = read_number(made, &value, "", UINT32_MAX);
    else if (strcmp(name, "--jobs") == 0 || strcmp(name, "-j") == 0)
        return (launch->jobs = (uint32_t)read_number(made, &value, "", 1024)) > 0;
    else if (strcmp(name, "--limit") == 0)
        launch->limit = (launch->limit = read_number(made, &value, "", UINT64_MAX)) ? launch->limit : 1;
    else
        return false;
    return true;
}

static bool read_cpu(request *made, const char *value)
{
    gpusem_cpu *cpu = &made->target_options.cpu;
    for (*cpu = GPUSEM_CPU_BEST; gpusem_cpu_name(*cpu); ++*cpu) {
        if (strcmp(gpusem_cpu_name(*cpu), value) == 0)
            return true;
    }
    return false;
}

/* The value of --global is cut at its equals sign. */
static bool read_option(request *made, const char *name, char *value)
{
    if (strcmp(name, "-t") == 0 || strcmp(name, "--target") == 0) {
        made->options.target = value;
    } else if (strcmp(name, "--sfu-table") == 0 && !made->sfu_path) {
        made->sfu_path = value;
    } else if (strcmp(name, "--engine") == 0 &&
               (strcmp(value, "native") == 0 || strcmp(value, "reference") == 0)) {
        made->launch.engine = value[0] == 'n' ? GPUSEM_ENGINE_NATIVE : GPUSEM_ENGINE_REFERENCE;
    } else if (strcmp(name, "--global") == 0 && made->takes_globals && strchr(value, '=')) {
        char *sign = strchr(value, '=');
        *sign = '\0';
        add_value(made, sign + 1, value);
    } else {
        return strcmp(name, "--cpu") == 0 ? read_cpu(made, value) : read_amount(made, name, value);
    }
    return true;
}

/* Takes --name=value too. Returns the last word that it took. */
static char **take_option(request *made, char **word, const char *usage)
{
    char *name = *word;
    char *sign = strchr(name, '=');
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        fputs(usage, stdout);
        flush_printed(made);
        _Exit(0);
    }
    if (read_flag(made, name))
        return word;
    char *value = sign ? sign + 1 : *++word;
    if (sign)
        *sign = '\0';
    if (!value)
        misuse(made, "no value follows", name);
    if (!read_option(made, name, value))
        misuse(made, "bad option or value:", name);
    return word;
}

static void add_own_files(request *made)
{
    made->values[made->value_count++] = (given_value){.path = made->path, .is_read = true};
    if (!made->sfu_path)
        made->sfu_path = default_sfu_table();
    if (made->sfu_path && strcmp(made->sfu_path, "none") == 0) {
        made->target_options.sfu_table = "";
    } else if (made->sfu_path) {
        const bytes table = read_file(made, made->sfu_path);
        made->values[made->value_count++] =
            (given_value){.path = made->sfu_path, .is_read = true, .contents = table};
        made->target_options.sfu_table = (const char *)table.data;
        GPUSEM_DECLARE_ERROR(error);
        gpusem_target *any = NULL;
        if (gpusem_target_open(gpusem_known_target(0), &made->target_options, &any, &error) != GPUSEM_OK)
            fail(made, "%s:%zu:%zu: %s", made->sfu_path, error.line, error.column, error.message);
        gpusem_target_free(any);
    }
}

void read_request(request *made, char **words, const char *usage)
{
    size_t count = 0;
    while (words[count])
        count++;
    gpusem_argument *arguments = allocate(made, count, sizeof *arguments);
    made->values = allocate(made, count + 2, sizeof *made->values);
    made->target_options.size = sizeof made->target_options;
    made->options =
        (gpusem_program_options){.size = sizeof made->options, .target_options = &made->target_options};
    made->launch = (gpusem_launch){.size = sizeof made->launch,
                                   .grid = {1, 1, 1},
                                   .block = {USUAL_BLOCK, 1, 1},
                                   .arguments = arguments,
                                   .limit = USUAL_LIMIT,
                                   .context = made};
    uint64_t buffers = 0;
    for (bool takes_options = true; *words; words++) {
        if (takes_options && strcmp(*words, "--") == 0) {
            takes_options = false;
        } else if (takes_options && (*words)[0] == '-' && (*words)[1]) {
            words = take_option(made, words, usage);
        } else if (!made->kernel) {
            *(made->path ? &made->kernel : &made->path) = *words;
        } else {
            arguments[made->launch.argument_count] = add_value(made, *words, NULL);
            buffers += arguments[made->launch.argument_count++].kind == GPUSEM_ARGUMENT_BUFFER;
        }
    }
    if (!made->kernel) {
        fputs(usage, stderr);
        _Exit(2);
    }
    /* A trace has one warp at a time, and its addresses are easy to read: buffer n is at n * 4 GiB. */
    made->launch.jobs = made->launch.before ? 1 : made->launch.jobs;
    made->options.base = buffers < MAX_LOW_BUFFERS ? (buffers + 1) << 32 : 0;
    add_own_files(made);
    check_files(made);
}

void finish_request(request *done, uint64_t instructions)
{
    flush_printed(done);
    write_outputs(done);
    if (done->counts)
        printf("%" PRIu64 " warp instructions\n", instructions);
    flush_printed(done);
    while (done->value_count > 0)
        free(done->values[--done->value_count].contents.data);
    free(done->values);
    free((void *)done->launch.arguments);
}
