/* A user's program on libgpusem-program: runs its argument, squares.ptx, and prints TAP. */
#include <gpusem/program.h>

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    GPUSEM_DECLARE_ERROR(error);
    gpusem_file *file = NULL;
    gpusem_program *program = NULL;
    gpusem_device *device = NULL;
    uint32_t results[4] = {0};
    const gpusem_argument out = {GPUSEM_ARGUMENT_BUFFER, results, sizeof results};
    gpusem_launch launch = {.size = sizeof launch, .block = {4}, .arguments = &out, .argument_count = 1};
    if (gpusem_file_open(argv[argc - 1], &file, &error) != GPUSEM_OK ||
        gpusem_program_load_kernel(file, "squares", NULL, &program, &error) != GPUSEM_OK ||
        gpusem_program_find_kernel(program, "squares", &launch.kernel, &error) != GPUSEM_OK ||
        gpusem_device_create(program, &device, &error) != GPUSEM_OK ||
        gpusem_device_launch(device, &launch, NULL, &error) != GPUSEM_OK)
        fprintf(stderr, "%s\n", error.message);
    gpusem_device_free(device);
    gpusem_program_free(program);
    gpusem_file_free(file);
    const bool is_right = memcmp(results, (const uint32_t[]){3, 4, 7, 12}, sizeof results) == 0;
    printf("1..1\n%sok 1 - squares\n", is_right ? "" : "not ");
    return !is_right;
}
