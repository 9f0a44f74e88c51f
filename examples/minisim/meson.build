minisim = executable('minisim',
  'amdgpu.c', 'block.c', 'cubin.c', 'elf.c', 'main.c', 'memory.c', 'ptx.c', 'trace.c', 'warp.c',
  dependencies: gpusem_dep,
)
examples += minisim
