/* libgpusem: what GPU instructions read, write and compute. This header brings in the whole API
 * of the core. Files and launches are in <gpusem/program.h>.
 *
 * "GCN" in these headers stands for all of AMD's chips, CDNA and RDNA too, as it does in a target's name.
 *
 * Targets, forms, types and instructions are immutable: share them between threads freely. There is no
 * initialisation call and no global state. The library never prints or aborts, but MPFR and GMP, which
 * the reference engine uses, abort when memory runs out. */
#ifndef GPUSEM_H
#define GPUSEM_H

#include <gpusem/access.h>
#include <gpusem/async.h>
#include <gpusem/base.h>
#include <gpusem/cases.h>
#include <gpusem/eval.h>
#include <gpusem/form.h>
#include <gpusem/grade.h>
#include <gpusem/insn.h>
#include <gpusem/matrix.h>
#include <gpusem/module.h>
#include <gpusem/names.h>
#include <gpusem/operand.h>
#include <gpusem/prepared.h>
#include <gpusem/reader.h>
#include <gpusem/sfu.h>
#include <gpusem/step.h>
#include <gpusem/target.h>
#include <gpusem/tensor_map.h>
#include <gpusem/type.h>

#endif
