project('consumer', 'c')

gpusem = dependency('gpusem')
executable('with-shared', 'differential.c', dependencies: gpusem)
executable('every-form', 'every_form.c',
  dependencies: [subproject('gpusem').get_variable('gpusem_static_dep'), dependency('threads')],
)
