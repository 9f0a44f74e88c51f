host_contenders = []
if host_machine.cpu_family() == 'x86_64'
  host_contenders = static_library('host_contenders', 'host.c', c_args: avx2_flags)
endif

gpusem_bench = executable('gpusem-bench', 'main.c', 'fenv.c',
  c_args: posix + cc.get_supported_arguments('-frounding-math'),
  link_with: host_contenders,
  dependencies: [gpusem_dep, libm],
)

benchmark('gpusem-bench', gpusem_bench)
