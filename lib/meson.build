# A folder includes only those before it.
library_sources = []
sources_for_each_level = []
foreach folder : ['util', 'core', 'eval', 'step', 'isa', 'cases', 'sfu']
  subdir(folder)
endforeach

# The code around a kernel is compiled with the kernels, for each CPU level and lane width.
kernel_libraries = []
foreach build : kernel_builds
  name = '@0@_@1@'.format(build[0], build[1])
  kernel_libraries += static_library(name, build[3], sources_for_each_width, build[1] == 32 ? sources_for_each_level : [],
    c_args: build[2] + ['-DNATIVE_LEVEL=' + build[0], '-DNATIVE_BUILD=' + name, '-DLANE_BITS=@0@'.format(build[1])],
    include_directories: private_headers,
    implicit_include_directories: false,
    gnu_symbol_visibility: 'hidden',
    override_options: get_option('optimization') == '3' ? ['optimization=2'] : [],
  )
endforeach

version_script = meson.current_source_dir() / 'libgpusem.map'

libraries = both_libraries('gpusem', library_sources, semantics_sources, table_sources,
  c_args: ['-DGPUSEM_VERSION_TEXT="@0@"'.format(meson.project_version())]
          + (with_reference ? ['-DGPUSEM_WITH_REFERENCE'] : []),
  include_directories: private_headers,
  implicit_include_directories: false,
  dependencies: [reference_dependencies, dependency('threads')],
  link_whole: kernel_libraries,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--version-script=' + version_script],
  link_depends: version_script,
  version: meson.project_version(),
  install: true,
)

gpusem_dep = declare_dependency(link_with: libraries.get_shared_lib(), include_directories: public_headers)
gpusem_static_dep = declare_dependency(link_with: libraries.get_static_lib(), include_directories: public_headers)
meson.override_dependency('gpusem', get_option('default_library') == 'static' ? gpusem_static_dep : gpusem_dep)

import('pkgconfig').generate(libraries,
  name: 'gpusem',
  description: 'What GPU instructions read, write and compute, to the bit',
)

cmake_values = {
  'VERSION': meson.project_version(),
  'HEADERS': get_option('prefix') / get_option('includedir'),
  'LIBRARIES': get_option('prefix') / get_option('libdir'),
  'NEEDS': with_reference ? 'mpfr;gmp;pthread' : 'pthread',
  'WITH_PROGRAM': with_program ? 'TRUE' : 'FALSE',
}
foreach name : ['gpusemConfig.cmake', 'gpusemConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, configuration: cmake_values, format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake' / 'gpusem',
  )
endforeach

if with_program
  subdir('program')
  cli_dependencies += program_static_dep
endif
subdir('cli')
