examples = [
  executable('fold', 'fold.c', dependencies: gpusem_dep),
  executable('differential', 'differential.c', dependencies: gpusem_dep),
  executable('liveness', 'liveness.c', dependencies: gpusem_dep),
]
if with_program
  examples += [
    executable('pressure', 'pressure.c', dependencies: program_dep),
    executable('scheduler', 'scheduler.c', dependencies: program_dep),
  ]
  subdir('minisim')
endif
