/* Launches the first kernel of any file. An input is a byte of options, and then the file. */
#include "fuzz.h"

#include <gpusem/program.h>

enum {
    MAX_PARAMETERS = 16,
    MAX_STATE_BYTES = 1 << 16,
    MAX_REGISTERS = 1024,
    BUFFER_BYTES = 8192,
    LIMIT = 1500,
};

/* The buffer starts with a valid tensor map of itself. Each parameter of 8 bytes is its address. */
static void launch_kernel(const gpusem_program *program, size_t kernel, unsigned options)
{
    static _Alignas(GPUSEM_TENSOR_MAP_BYTES) unsigned char buffer[BUFFER_BYTES];
    GPUSEM_DECLARE_ERROR(error);
    gpusem_device *device = NULL;
    gpusem_tensor tensor = {sizeof tensor, GPUSEM_TENSOR_F16,          2, 0, {64, 64}, {128}, {16, 4},
                            {1, 1},        .swizzle = options >> 6 & 3};
    if (gpusem_device_create(program, &device, NULL) != GPUSEM_OK)
        return;
    memset(buffer, 0, sizeof buffer);
    gpusem_device_map(device, buffer, sizeof buffer, false, &tensor.address);
    gpusem_tensor_map_encode(&tensor, buffer, NULL);
    gpusem_argument arguments[MAX_PARAMETERS];
    gpusem_launch launch = {.size = sizeof launch,
                            .kernel = kernel,
                            .grid = {2},
                            .block = {options & 1 ? 128 : 40},
                            .cluster = {options & 2},
                            .shared_bytes = BUFFER_BYTES,
                            .arguments = arguments,
                            .limit = LIMIT,
                            .heap_bytes = BUFFER_BYTES,
                            .is_late = options & 4,
                            .is_cooperative = options & 8,
                            .is_lane_major = options & 16};
    gpusem_kernel_parameter each = {.size = sizeof each};
    while (launch.argument_count < MAX_PARAMETERS &&
           gpusem_program_parameter(program, kernel, launch.argument_count, &each) == GPUSEM_OK &&
           each.length <= sizeof buffer)
        arguments[launch.argument_count++] =
            (gpusem_argument){GPUSEM_ARGUMENT_VALUE,
                              each.length == sizeof tensor.address ? (void *)&tensor.address
                                                                   : buffer + (each.length < 8 ? 32 : 0),
                              each.length};
    gpusem_report report = {.size = sizeof report};
    const gpusem_status status = gpusem_device_launch(device, &launch, &report, &error);
    require(status == GPUSEM_OK || *error.message, "a launch that fails says why", report.insn);
    require((status == GPUSEM_ERROR_STOPPED) == (report.stop != GPUSEM_STOP_NONE), "a stop has its cause",
            report.insn);
    gpusem_device_free(device);
}

/* So that a run stays short. */
static bool is_small(const gpusem_program *program, const gpusem_function *kernel)
{
    gpusem_global each = {.size = sizeof each};
    for (size_t i = 0; gpusem_program_global(program, i, &each) == GPUSEM_OK; i++) {
        if (each.length > MAX_STATE_BYTES)
            return false;
    }
    return kernel->registers <= MAX_REGISTERS && kernel->local_bytes <= MAX_STATE_BYTES;
}

void fuzz_launch(const gpusem_target *target, const char *data, size_t size)
{
    (void)target;
    gpusem_file *file = NULL;
    gpusem_program *program = NULL;
    gpusem_function each = {.size = sizeof each};
    gpusem_member member = {.size = sizeof member};
    if (size > 1 && gpusem_file_from_memory(data + 1, size - 1, "input", &file, NULL) == GPUSEM_OK &&
        gpusem_file_member(file, 0, &member) == GPUSEM_OK && member.length <= MAX_STATE_BYTES)
        gpusem_program_load(file, 0, NULL, &program, NULL);
    for (size_t i = 0; program && gpusem_program_function(program, i, &each) == GPUSEM_OK; i++) {
        if (each.is_kernel && is_small(program, &each)) {
            launch_kernel(program, i, (unsigned char)*data);
            break;
        }
    }
    gpusem_program_free(program);
    gpusem_file_free(file);
}
