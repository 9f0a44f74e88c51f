#include "cubin.h"

#ifdef WITH_LIBELF
#include "sets.h"

#include <gelf.h>
#include <inttypes.h>
#include <string.h>

enum {
    MACHINE_CUDA = 190,
    FLAGS_MOVED_IN_ABI = 8,
    INSTRUCTION_BYTES = 16,
};

typedef struct cubin {
    const gpusem_target *target;
    const char *path;
    bool json;
    Elf *elf;
    size_t names; /* the section that has the sections' names */
} cubin;

static int damaged(const cubin *file)
{
    const int code = elf_errno();
    return input_error("%s is truncated or damaged%s%s", file->path, code ? ": " : "",
                       code ? elf_errmsg(code) : "");
}

static int print_section(const cubin *file, const char *name, const Elf_Data *code)
{
    GPUSEM_DECLARE_ERROR(error);
    int status = EXIT_OK;
    for (size_t at = 0; at < code->d_size; at += INSTRUCTION_BYTES) {
        gpusem_insn *insn = NULL;
        if (gpusem_insn_decode(file->target, (const char *)code->d_buf + at, code->d_size - at, at, &insn,
                               &error) == GPUSEM_OK) {
            print_sets(insn, (origin){.section = name, .address = at}, file->json);
        } else {
            fprintf(stderr, "%s:%s:0x%zx: %s\n", file->path, name, at, error.message);
            status = EXIT_BAD_INPUT;
        }
        gpusem_insn_free(insn);
    }
    return status;
}

static int print_sections(const cubin *file)
{
    int status = EXIT_OK;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return damaged(file);
        if (header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_EXECINSTR) || header.sh_size == 0)
            continue;
        const char *name = elf_strptr(file->elf, file->names, header.sh_name);
        const Elf_Data *code = elf_rawdata(section, NULL);
        if ((!name || !code || !code->d_buf ? damaged(file) : print_section(file, name, code)) != EXIT_OK)
            status = EXIT_BAD_INPUT;
    }
    return status;
}

static int print_elf(cubin *file, size_t size)
{
    GElf_Ehdr header;
    size_t sections = 0;
    if (!file->elf || !gelf_getehdr(file->elf, &header))
        return damaged(file);
    if (header.e_machine != MACHINE_CUDA)
        return input_error("%s is not a cubin; 'cuobjdump -xelf all' takes the cubins out of a host file",
                           file->path);
    char name[32];
    snprintf(name, sizeof name, "sass:sm_%u",
             header.e_flags >> (header.e_ident[EI_ABIVERSION] >= FLAGS_MOVED_IN_ABI ? 8 : 0) & 0xff);
    if (strcmp(name, gpusem_target_name(file->target)) != 0)
        return input_error("%s has code for %s, but the target is %s", file->path, name,
                           gpusem_target_name(file->target));
    const uint64_t program_headers = (uint64_t)header.e_phnum * header.e_phentsize;
    if (elf_getshdrnum(file->elf, &sections) != 0 || sections == 0 ||
        elf_getshdrstrndx(file->elf, &file->names) != 0 || program_headers > size ||
        header.e_phoff > size - program_headers)
        return damaged(file);
    return print_sections(file);
}

int print_cubin_sets(const gpusem_target *target, char *image, size_t size, const char *path, bool json)
{
    elf_version(EV_CURRENT);
    cubin file = {target, path, json, elf_memory(image, size), 0};
    const int status = print_elf(&file, size);
    elf_end(file.elf);
    return status;
}
#else
int print_cubin_sets(const gpusem_target *target, char *image, size_t size, const char *path, bool json)
{
    (void)target, (void)image, (void)size, (void)json;
    return input_error("%s is an ELF file, which is unsupported in a build without libelf", path);
}
#endif
