program_sources = files(
  'arguments.c',
  'block.c',
  'bulk_calls.c',
  'bundle.c',
  'cluster.c',
  'code.c',
  'device.c',
  'drive_amdgpu.c',
  'drive_cubin.c',
  'drive_ptx.c',
  'elf_image.c',
  'fatbin.c',
  'file.c',
  'file_bare.c',
  'file_search.c',
  'file_select.c',
  'flow.c',
  'flow_live.c',
  'flow_uses.c',
  'grid.c',
  'heap.c',
  'jumps.c',
  'late.c',
  'launch.c',
  'lines.c',
  'meet.c',
  'memory.c',
  'metadata.c',
  'outcomes.c',
  'printf.c',
  'program.c',
  'ranges.c',
  'read_code_object.c',
  'read_cubin.c',
  'read_ptx.c',
  'report.c',
  'runtime.c',
  'specials.c',
  'speed.c',
  'support.c',
  'warp.c',
)

program_script = meson.current_source_dir() / 'libgpusem-program.map'

# Not both_libraries(), whose static half would bring the shared core into a static link.
program_static = static_library('gpusem-program', program_sources,
  c_args: '-D_GNU_SOURCE',
  include_directories: public_headers,
  dependencies: program_dependencies,
  gnu_symbol_visibility: 'hidden',
  install: true,
)
program_shared = shared_library('gpusem-program',
  link_whole: program_static,
  dependencies: [gpusem_dep, program_dependencies],
  link_args: ['-Wl,--version-script=' + program_script],
  link_depends: program_script,
  version: meson.project_version(),
  install_rpath: '$ORIGIN', # a program's own run path does not help to find libgpusem from here
  install: true,
)

program_dep = declare_dependency(link_with: program_shared, dependencies: gpusem_dep)
program_static_dep = declare_dependency(link_with: program_static, dependencies: [gpusem_static_dep, program_dependencies])
meson.override_dependency('gpusem-program', get_option('default_library') == 'static' ? program_static_dep : program_dep)

import('pkgconfig').generate(program_shared,
  name: 'gpusem-program',
  description: 'Finds the GPU code in a file, lists what is in it, and runs its kernels',
  requires: 'gpusem',
  requires_private: ['libelf', 'liblz4', 'libzstd'],
  libraries_private: '-pthread',
)
