# It is compiled in every build, so that the lints see it, but linked only with -Dfuzz=true.
fuzz_targets = static_library('fuzz_targets', 'instructions.c', 'main.c', 'step.c', with_program ? ['binary.c', 'launch.c'] : [],
  c_args: ['-D_GNU_SOURCE'] + (with_program ? ['-DWITH_PROGRAM'] : []),
  include_directories: private_headers,
)
if get_option('fuzz')
  executable('fuzz',
    link_whole: fuzz_targets,
    link_with: cli_objects,
    link_args: '-fsanitize=fuzzer',
    dependencies: [gpusem_static_dep, cli_dependencies],
  )
endif
