/* A file that replaces an older one only once it is whole. Until then it is PATH.part. */
#ifndef CLI_HW_OUTPUT_H
#define CLI_HW_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct output {
    const char *path;
    char *part_path;
    FILE *file; /* NULL if there is no path */
} output;

/* Both report a failure. A NULL path is none. */
bool open_output(const char *path, output *made);

typedef enum output_fate {
    OUTPUT_WHOLE,
    OUTPUT_PART, /* stays under its temporary name */
    OUTPUT_DROPPED,
} output_fate;

bool close_output(output *made, output_fate fate);

#endif
