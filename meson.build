project('libgpusem', 'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
if host_machine.endian() != 'little' or cc.sizeof('void *') != 8
  error('libgpusem needs a 64-bit little-endian host')
endif

add_project_arguments(
  '-ffp-contract=off',
  cc.get_supported_arguments(
    '-Wconversion', '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wundef', '-Wvla',
  ),
  language: 'c',
)

# Tracing comparisons triples the time, and the seeds have every keyword.
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-coverage=trace-cmp', '-DGPUSEM_FUZZING', language: 'c')
endif

# Packed relocations make the library smaller.
if cc.compiles('#include <stdlib.h>\n_Static_assert(__GLIBC__ * 100 + __GLIBC_MINOR__ >= 236, "");', name: 'glibc 2.36')
  add_project_link_arguments(cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs'), language: 'c')
endif

public_headers = include_directories('include')
private_headers = include_directories('.', 'include')
posix = ['-D_POSIX_C_SOURCE=200809L']

mpfr = dependency('mpfr', version: '>= 4.0', required: get_option('reference'))
gmp = dependency('gmp', required: get_option('reference'))
with_reference = mpfr.found() and gmp.found()
reference_dependencies = with_reference ? [mpfr, gmp] : []
libm = cc.find_library('m', required: false)
program_dependencies = [
  dependency('libelf', required: get_option('elf')),
  dependency('liblz4', required: get_option('elf')),
  dependency('libzstd', version: '>= 1.4', required: get_option('elf')),
  dependency('threads'),
]
with_program = true
foreach each : program_dependencies
  with_program = with_program and each.found()
endforeach
cli_dependencies = [dependency('threads'), cc.find_library('dl', required: false), libm]

install_subdir('include/gpusem', install_dir: get_option('includedir'),
  exclude_files: with_program ? [] : ['program.h'],
  exclude_directories: with_program ? [] : ['program'],
)

subdir('semantics')
subdir('tables')
subdir('lib')

# Linked statically, so that it runs from any prefix without a library path.
gpusem = executable('gpusem', link_whole: cli_objects, dependencies: [gpusem_static_dep, cli_dependencies],
  install: true,
  install_tag: get_option('python') ? 'python-runtime' : 'runtime',
)
if get_option('python')
  subdir('lib/python')
endif

install_man('docs/gpusem.1')

if not meson.is_subproject()
  subdir('bench')
  subdir('examples')
endif
tests = get_option('tests').require(has_every_target, error_message: 'the tests need -Dtargets=all')
if not tests.disabled() and not meson.is_subproject()
  subdir('tests')
endif
