#include "output.h"

#include "../cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool open_output(const char *path, output *made)
{
    *made = (output){.path = path};
    if (!path)
        return true;
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
        usage_error("cannot write %s: name a regular file", path);
        return false;
    }
    size_t size = strlen(path) + sizeof ".part";
    made->part_path = resize(NULL, size, 1);
    snprintf(made->part_path, size, "%s.part", path);
    made->file = fopen(made->part_path, "w");
    if (!made->file) {
        usage_error("cannot write %s: %s", path, strerror(errno));
        free(made->part_path);
    }
    return made->file != NULL;
}

bool close_output(output *made, output_fate fate)
{
    if (!made->file)
        return true;
    bool is_written = !ferror(made->file);
    is_written &= fclose(made->file) == 0;
    is_written = is_written && (fate != OUTPUT_WHOLE || rename(made->part_path, made->path) == 0);
    if (!is_written)
        input_error("cannot write %s: %s", made->path, strerror(errno));
    if (fate == OUTPUT_DROPPED)
        remove(made->part_path);
    free(made->part_path);
    made->file = NULL;
    return is_written;
}
