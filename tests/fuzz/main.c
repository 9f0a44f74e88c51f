/* GPUSEM_FUZZ has the name of a function, and then of targets. The first byte of an input picks one of these.
 */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    MAX_TARGETS = 32
};

static const struct {
    const char *name;
    fuzz_function *function;
} known[] = {
    {"text", fuzz_text},       {"bytes", fuzz_bytes},   {"listing", fuzz_listing},
    {"vectors", fuzz_vectors}, {"step", fuzz_step},
#ifdef WITH_PROGRAM
    {"binary", fuzz_binary},   {"launch", fuzz_launch},
#endif
};

static fuzz_function *function;
static gpusem_target *targets[MAX_TARGETS];
static size_t target_count;

static void set_up(const char *words)
{
    char word[64];
    for (int length = 0; words && target_count < MAX_TARGETS && sscanf(words, "%63s%n", word, &length) == 1;
         words += length) {
        if (function && gpusem_target_open(word, NULL, &targets[target_count++], NULL) != GPUSEM_OK)
            abort();
        for (size_t i = 0; !function && i < sizeof known / sizeof *known; i++)
            function = strcmp(word, known[i].name) == 0 ? known[i].function : NULL;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!function)
        set_up(getenv("GPUSEM_FUZZ"));
    if (!function || !target_count)
        abort();
    if (size == 0)
        return 0;
    char *copy = calloc(size, 1);
    function(targets[data[0] % target_count], memcpy(copy, data + 1, size - 1), size - 1);
    free(copy);
    return 0;
}
