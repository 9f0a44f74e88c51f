/* Fails each allocation in turn while a file is opened, analysed and launched, those of libelf, zstd and libc
 * included. Every call has to say so or do without, and nothing may stay allocated. Takes a file whose first
 * kernel has a buffer, and a number unless it is units.ptx's. Prints how many allocations were failed. */
#include <gpusem/program.h>

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

void *real_malloc(size_t) __asm__("__libc_malloc");
void *real_calloc(size_t, size_t) __asm__("__libc_calloc");
void *real_realloc(void *, size_t) __asm__("__libc_realloc");
void *real_memalign(size_t, size_t) __asm__("__libc_memalign");
void real_free(void *) __asm__("__libc_free");

static atomic_long until_failure = -1, live;

static bool fails(void)
{
    if (until_failure-- != 0)
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block)
{
    live += block != NULL;
    return block;
}

/* The names are libc's. NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

void *malloc(size_t size)
{
    return fails() ? NULL : counted(real_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : counted(real_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
    return fails() ? NULL : block ? real_realloc(block, size) : counted(real_malloc(size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return fails() ? NULL : counted(real_memalign(alignment, size));
}

void free(void *block)
{
    live -= block != NULL;
    real_free(block);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static gpusem_status launch(const gpusem_program *program, size_t kernel, uint32_t parameters,
                            gpusem_error *error)
{
    static uint32_t words[2048];
    static uint32_t number = 3;
    const gpusem_argument arguments[] = {{GPUSEM_ARGUMENT_BUFFER, words, sizeof words},
                                         {GPUSEM_ARGUMENT_VALUE, &number, sizeof number}};
    const gpusem_launch wanted = {.size = sizeof wanted,
                                  .kernel = kernel,
                                  .grid = {4},
                                  .block = {128},
                                  .arguments = arguments,
                                  .argument_count = parameters < 2 ? parameters : 2,
                                  .jobs = 2,
                                  .heap_bytes = 4096,
                                  .is_late = parameters == 1};
    gpusem_device *device = NULL;
    gpusem_status status = gpusem_device_create(program, &device, error);
    status = status ? status : gpusem_device_launch(device, &wanted, NULL, error);
    gpusem_device_free(device);
    return status;
}

static gpusem_status use_file(const char *path, gpusem_error *error)
{
    gpusem_file *file = NULL;
    gpusem_program *program = NULL;
    gpusem_flow *flow = NULL;
    gpusem_liveness *liveness = NULL;
    gpusem_function function = {.size = sizeof function};
    size_t member = 0;
    size_t count = 1;
    size_t kernel = 0;
    gpusem_status status = gpusem_file_open(path, &file, error);
    status = status ? status : gpusem_file_select(file, NULL, &member, &count, error);
    status = status ? status : gpusem_program_load(file, member, NULL, &program, error);
    while (!status && !(status = gpusem_program_function(program, kernel, &function)) && !function.is_kernel)
        kernel++;
    status = status ? status : gpusem_flow_create(program, kernel, &flow, error);
    status = status ? status : gpusem_liveness_create(flow, &liveness, error);
    status = status ? status : launch(program, kernel, function.parameter_count, error);
    gpusem_liveness_free(liveness);
    gpusem_flow_free(flow);
    gpusem_program_free(program);
    gpusem_file_free(file);
    return status;
}

int main(int count, char **words)
{
    GPUSEM_DECLARE_ERROR(error);
    long allowed = 0;
    bool is_good = true;
    /* libc keeps some of what the first thread takes. */
    if (count != 2 || use_file(words[1], &error) != GPUSEM_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (bool has_failed = true; has_failed; allowed++) {
        const long before = live;
        until_failure = allowed;
        const gpusem_status status = use_file(words[1], &error);
        has_failed = atomic_exchange(&until_failure, -1) < 0;
        if (live == before && (status == GPUSEM_OK || (has_failed && status == GPUSEM_ERROR_MEMORY)))
            continue;
        fprintf(stderr, "allocation %ld: %ld blocks stay; %s: %s\n", allowed, live - before,
                gpusem_status_text(status), error.message);
        is_good = false;
    }
    printf("%ld\n", allowed - 1);
    return !is_good;
}
