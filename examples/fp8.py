"""One fp8 dot product on NVIDIA's and AMD's chips: its f32 bits, its error and the instruction."""

import gpusem
import ml_dtypes
import numpy as np
from numpy.typing import NDArray

CHIPS = ["rtx4090", "h100", "b200", "rtx5090", "mi300x", "mi355x", "rx9070xt"]
# The MI300X has its own e4m3. It holds each value of the standard one up to 240, in other bits.
E4M3 = [np.dtype(ml_dtypes.float8_e4m3fn), np.dtype(ml_dtypes.float8_e4m3fnuz)]


def factors() -> NDArray[np.float64]:
    """Two rows whose values spread over many binades, so that a sum has bits to lose."""
    random = np.random.RandomState(0)
    return (2 ** random.uniform(-6, 7, (2, 1024))).astype(E4M3[0]).astype(np.float64)


def main() -> None:
    a, b = factors()
    exact = a @ b  # each partial sum fits in a float64
    for chip in CHIPS:
        dtype = next(each for each in E4M3 if each in gpusem.matmul_dtypes(chip))
        found = gpusem.matmul(a.astype(dtype), b.astype(dtype), chip=chip)
        ulps = (float(found) - exact) / np.spacing(np.float32(exact))
        instruction = gpusem.matmul_plan(dtype, dtype, chip=chip).instruction
        print(f"{chip:9} {found.view(np.uint32):#010x} {ulps:+9.1f} ulps  {instruction}")


if __name__ == "__main__":
    main()
