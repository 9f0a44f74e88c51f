library_sources += files(
  'bind.c',
  'blocks.c',
  'cross_lane.c',
  'dpp.c',
  'dual.c',
  'eval.c',
  'guarantee.c',
  'matrix.c',
  'matrix_lanes.c',
  'matrix_tiles.c',
  'matrix_wave.c',
  'mode.c',
  'tensor_mma_descriptor.c',
)
if with_reference
  library_sources += files('reference.c')
endif
sources_for_each_level += files('simd/direct.c', 'simd/general.c', 'simd/one_lane.c')
sources_for_each_width = files('simd/ports.c')
