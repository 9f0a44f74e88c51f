/* GPUSEM_FUZZ names the target. The first byte of an input picks one of its instruction sets. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    CHOICES = 4
};

static const struct {
    const char *name;
    fuzz_function *function;
    const char *targets[CHOICES];
} known[] = {
    {"ptx_text", fuzz_text, {"ptx:sm_100a", "ptx:sm_120a", "ptx:sm_90a", "ptx:sm_50"}},
    {"sass_text", fuzz_text, {"sass:sm_86", "sass:sm_86", "sass:sm_86", "sass:sm_86"}},
    {"gcn_text", fuzz_text, {"gfx803", "gfx950", "gfx1201", "gfx600"}},
    {"sass_bytes", fuzz_bytes, {"sass:sm_86", "sass:sm_86", "sass:sm_86", "sass:sm_86"}},
    {"gcn_bytes", fuzz_bytes, {"gfx803", "gfx950", "gfx1201", "gfx1030"}},
    {"listing", fuzz_listing, {"ptx:sm_90a", "sass:sm_86", "gfx803", "gfx600"}},
    {"vectors", fuzz_vectors, {"ptx:sm_90a", "sass:sm_86", "gfx803", "gfx600"}},
    {"step", fuzz_step, {"ptx:sm_90a", "sass:sm_86", "gfx803", "gfx600"}},
#ifdef WITH_PROGRAM
    {"binary", fuzz_binary, {"ptx:sm_90a", "sass:sm_86", "gfx803", "gfx600"}},
#endif
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static fuzz_function *function;
    static gpusem_target *targets[CHOICES];
    const char *name = function ? NULL : getenv("GPUSEM_FUZZ");
    for (size_t i = 0; name && i < sizeof known / sizeof *known; i++) {
        for (size_t k = 0; k < CHOICES && strcmp(name, known[i].name) == 0; k++) {
            function = known[i].function;
            gpusem_target_open(known[i].targets[k], NULL, &targets[k], NULL);
        }
    }
    if (!function)
        abort();
    if (size == 0)
        return 0;
    char *copy = calloc(size, 1);
    function(targets[data[0] % CHOICES], memcpy(copy, data + 1, size - 1), size - 1);
    free(copy);
    return 0;
}
