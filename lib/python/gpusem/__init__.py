"""GPU instructions, matrix products and kernels on NumPy arrays, to the bit, without a GPU."""

from gpusem import _core
from gpusem._compare import Comparison, assert_matches, compare
from gpusem._core import semantics_revision
from gpusem._errors import Error
from gpusem._forms import forms, intrinsics
from gpusem._instruction import Access, Bound, Form, Instruction, Operand
from gpusem._matmul import matmul
from gpusem._matmul_plan import MatmulPlan, matmul_dtypes, matmul_plan
from gpusem._program import Kernel, Parameter, Program
from gpusem._slots import Slot
from gpusem._targets import products, targets
from gpusem._tensor_map import TensorMap

__version__ = _core.version()

__all__ = [
    "Access",
    "Bound",
    "Comparison",
    "Error",
    "Form",
    "Instruction",
    "Kernel",
    "MatmulPlan",
    "Operand",
    "Parameter",
    "Program",
    "Slot",
    "TensorMap",
    "assert_matches",
    "compare",
    "forms",
    "intrinsics",
    "matmul",
    "matmul_dtypes",
    "matmul_plan",
    "products",
    "semantics_revision",
    "targets",
]
