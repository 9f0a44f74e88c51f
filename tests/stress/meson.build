# These need neither Check nor pytest, so that a cross build has them too.
allocations = executable('allocations', 'allocations.c',
  c_args: posix,
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free',
  dependencies: gpusem_static_dep,
)
test('allocations', allocations, protocol: 'tap', suite: 'unit')

every_form = executable('every-form', 'every_form.c', dependencies: [gpusem_static_dep, dependency('threads')])

levels = executable('levels', 'levels.c', dependencies: gpusem_static_dep)
test('levels', levels, protocol: 'tap', suite: 'unit', timeout: 300)

stress_helpers = []
if with_program
  threads = executable('threads', 'threads.c', dependencies: [program_static_dep, dependency('threads')])
  test('threads', threads, args: files('../data/units.ptx'), protocol: 'tap', suite: 'unit')
endif

# It replaces malloc, as the sanitizers do. With them it is only compiled, so that the lints see it.
if with_program
  stress_helpers += build_target('program-allocations', 'program_allocations.c',
    target_type: get_option('b_sanitize') == 'none' ? 'executable' : 'static_library',
    dependencies: program_static_dep,
  )
endif
