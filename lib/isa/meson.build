library_sources += files(
  'build.c',
  'instantiate.c',
  'intrinsic.c',
  'lines.c',
  'match.c',
  'reader.c',
  'targets.c',
)
# The calls on PTX's modules are exported from every build.
subdir('ptx')
if 'sass' in picked_isas
  subdir('sass')
endif
if 'gcn' in picked_isas
  subdir('amdgpu')
endif
