#ifndef CLI_HW_RECOVER_H
#define CLI_HW_RECOVER_H

#include "rig.h"

/* Writes the GPU's special-function coefficients to the file, and reopens the rig's target with them. False,
 * after a report, if they are not whole. */
bool recover_sfu_table(const options *given, rig *setup, FILE *file);

#endif
