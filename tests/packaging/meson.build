project('consumer', 'c')

executable('with-shared', 'differential.c', dependencies: dependency('gpusem'))
executable('launch', 'launch.c', dependencies: dependency('gpusem-program'))
executable('threads', 'threads.c', dependencies: [dependency('gpusem-program'), dependency('gpusem'), dependency('threads')])
executable('every-form', 'every_form.c',
  dependencies: [subproject('gpusem').get_variable('gpusem_static_dep'), dependency('threads')],
)
