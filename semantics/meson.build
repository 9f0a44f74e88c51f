vocabulary = files('vocabulary.h')

semantics_sources = files(
  'vocabulary.c',
  'native/guarantee.c',
  'native/guarantee_corners.c',
  'native/guarantee_matrix.c',
  'native/ideal.c',
  'native/lane_float.c',
  'native/lane_integer.c',
  'native/lanewise.c',
  'native/matrix_steps.c',
  'native/matrix_wide.c',
  'native/native.c',
  'native/scalar.c',
  'native/simplify.c',
  'native/soft.c',
  'native/soft_kernel.c',
  'native/update.c',
  'native/warp.c',
)
if with_reference
  semantics_sources += files(
    'reference/approximate.c',
    'reference/bits.c',
    'reference/compare.c',
    'reference/convert.c',
    'reference/division.c',
    'reference/dpp.c',
    'reference/float.c',
    'reference/float_parts.c',
    'reference/ideal.c',
    'reference/instruction.c',
    'reference/integer.c',
    'reference/matrix.c',
    'reference/matrix_blocks.c',
    'reference/matrix_terms.c',
    'reference/mode.c',
    'reference/operands.c',
    'reference/real.c',
    'reference/reference.c',
    'reference/sfu.c',
    'reference/update.c',
    'reference/video.c',
    'reference/warp.c',
  )
endif

# Each kernel file is compiled once per CPU level and lane width; native/level.h lists the results.
portable_kernels = files(
  'native/approximate.c',
  'native/bits.c',
  'native/convert.c',
  'native/integer.c',
  'native/select.c',
  'native/video.c',
)
word_kernels = files(
  'native/carries.c', 'native/level.c', 'native/matrix.c', 'native/matrix_nearest.c', 'native/pair_rows.c', 'native/sfu.c',
)
baseline_kernels = portable_kernels + files('native/arithmetic_portable.c')
kernel_builds = [
  ['baseline', 32, [], baseline_kernels + word_kernels],
  ['baseline', 64, [], baseline_kernels],
]
avx2_flags = ['-mavx2', '-mfma', '-mf16c']

# The levels above the baseline: name, CPU family, flags and kernels of its own. native/native.h lists them too.
foreach level : [['avx2', 'x86_64', avx2_flags, files('native/fp8.c')], ['neon', 'aarch64', [], []]]
  if host_machine.cpu_family() == level[1]
    level_flags = level[2] + ['-DNATIVE_USES_FLOATS', '-DNATIVE_USES_' + level[0].to_upper()]
    host_kernels = portable_kernels + files('native/arithmetic.c', 'native/float_parts.c')
    host_word_kernels = files(
      'native/half.c', 'native/ideal_host.c', 'native/matrix_host.c', 'native/matrix_panels.c',
      'native/matrix_panel_sums.c', 'native/matrix_registers.c',
    )
    kernel_builds += [
      [level[0], 32, level_flags, host_kernels + word_kernels + host_word_kernels + level[3]],
      [level[0], 64, level_flags, host_kernels],
    ]
  endif
endforeach

# AVX-512 compiles the common elementwise families, and native/level.c takes the others from AVX2.
if host_machine.cpu_family() == 'x86_64'
  level_flags = avx2_flags + [
    '-mavx512f', '-mavx512dq', '-mavx512cd', '-mavx512bw', '-mavx512vl', '-DNATIVE_USES_FLOATS', '-DNATIVE_USES_AVX512',
  ]
  kernel_builds += [
    ['avx512', 32, level_flags, files(
      'native/arithmetic.c', 'native/bits.c', 'native/carries.c', 'native/convert.c', 'native/integer.c', 'native/level.c',
      'native/pair_rows.c', 'native/select.c',
    )],
    ['avx512', 64, level_flags, files('native/arithmetic.c')],
  ]
endif
