/* A progress bar with the time left, on standard error if that is a terminal. Not thread-safe. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    uint64_t total;
    uint64_t done;
    double started;
    double last_drawn;
    bool is_terminal;
    bool is_shown;
} progress;

progress progress_begin(uint64_t total);

void progress_advance(progress *bar, uint64_t amount);

/* Wipes the bar, so that other output can take its line. */
void progress_hide(progress *bar);

#endif
