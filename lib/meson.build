library_sources = files(
  'access.c',
  'attributes.c',
  'build.c',
  'cases.c',
  'edges.c',
  'eval.c',
  'form.c',
  'grade.c',
  'insn.c',
  'match.c',
  'number.c',
  'reader.c',
  'registers.c',
  'slots.c',
  'stage.c',
  'target.c',
  'text.c',
  'type.c',
  'variant.c',
  'version.c',
  'ptx/constant.c',
  'ptx/intrinsic.c',
  'ptx/isa.c',
  'ptx/operands.c',
  'ptx/parse.c',
  'ptx/print.c',
  'ptx/reader.c',
  'ptx/selector.c',
  'ptx/stream.c',
  'ptx/symbols.c',
  'sass/access.c',
  'sass/alias.c',
  'sass/decimal.c',
  'sass/decode.c',
  'sass/encode.c',
  'sass/isa.c',
  'sass/parse.c',
  'sass/ports.c',
  'sass/print.c',
  'sass/reader.c',
  'sass/sample.c',
  'sass/shape.c',
  'sfu/fit.c',
  'sfu/recover.c',
  'sfu/table.c',
)

version_script = meson.current_source_dir() / 'libgpusem.map'

libraries = both_libraries('gpusem', library_sources, semantics_sources, table_sources,
  c_args: ['-DGPUSEM_VERSION_TEXT="@0@"'.format(meson.project_version())]
          + (with_reference ? ['-DGPUSEM_WITH_REFERENCE'] : []),
  include_directories: private_headers,
  implicit_include_directories: false,
  dependencies: reference_dependencies,
  link_whole: kernel_libraries,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--version-script=' + version_script],
  link_depends: version_script,
  version: '1.0.0',
  install: true,
)

gpusem_dep = declare_dependency(link_with: libraries.get_shared_lib(), include_directories: public_headers)
gpusem_static_dep = declare_dependency(link_with: libraries.get_static_lib(), include_directories: public_headers)
meson.override_dependency('gpusem', gpusem_dep)

import('pkgconfig').generate(libraries,
  name: 'gpusem',
  description: 'What GPU instructions read, write and compute, to the bit',
)

subdir('cli')
