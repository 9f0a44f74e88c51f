subdir('stress')

check = dependency('check', required: get_option('tests'))
pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
if not check.found() or not pytest.found()
  subdir_done()
endif

unit_sources = files(
  'unit/amd_step.c',
  'unit/api.c',
  'unit/async.c',
  'unit/errors.c',
  'unit/gcn_step.c',
  'unit/host_state.c',
  'unit/main.c',
  'unit/module.c',
  'unit/names.c',
  'unit/operands.c',
  'unit/prepared.c',
  'unit/properties.c',
  'unit/sass.c',
  'unit/sfu.c',
  'unit/shapes.c',
  'unit/short_paths.c',
  'unit/step.c',
  'unit/step_sets.c',
  'unit/warp.c',
)
unit_groups = [
  'api', 'async', 'errors', 'host_state', 'module', 'names', 'properties', 'sass', 'sfu', 'shapes', 'short_paths',
  'step', 'step_sets', 'prepared', 'gcn_step', 'amd_step', 'operands',
]
if with_reference
  unit_sources += files('unit/mpfr.c', 'unit/spelling_model.c')
  unit_groups += 'mpfr'
endif

if with_program
  unit_sources += files('unit/launch.c')
  unit_groups += 'launch'
endif

unit = executable('unit-tests', unit_sources,
  c_args: posix + ['-DTEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')] + (with_reference ? ['-DWITH_MPFR'] : [])
          + (with_program ? ['-DWITH_PROGRAM'] : []),
  dependencies: [with_program ? program_dep : gpusem_dep, check, libm, reference_dependencies],
)
foreach group : unit_groups
  test(group, unit, args: group, protocol: 'tap', suite: 'unit', timeout: 900)
endforeach

faulty_gpusem = executable('faulty-gpusem', 'planted_fault.c',
  include_directories: private_headers,
  link_whole: cli_objects,
  link_args: '-Wl,--wrap=gpusem_soft_arithmetic,--wrap=gpusem_insn_bind,--wrap=gpusem_apply_mode',
  dependencies: [gpusem_static_dep, cli_dependencies],
)

if with_program
  test('packaging_launch', executable('packaging-launch', 'packaging/launch.c', dependencies: program_dep),
    args: files('packaging/squares.ptx'),
    protocol: 'tap',
    suite: 'unit',
  )
endif

subdir('double')
subdir('fuzz')

gcn_sequence = executable('gcn-sequence', 'gcn_sequence.c', dependencies: [gpusem_dep, libm])

helpers = [faulty_gpusem, device_double, gcn_sequence, stress_helpers]
if with_reference
  helpers += shared_module('sfu-probe', 'sfu_probe.c', 'unit/spelling_model.c',
    include_directories: private_headers,
    dependencies: [gpusem_static_dep, check.partial_dependency(compile_args: true), libm, reference_dependencies],
  )
endif

add_test_setup('plain', exclude_suites: 'slow', is_default: true)
add_test_setup('all')

python_tests = {
  'oracle': [
    'ptxas_legality', 'ptxas_lowering', 'llvm', 'cuda_formats', 'compiler_output', 'cuda_driver', 'hw_patches',
    'sass_encodings', 'sass_listings', 'gcn_encodings', 'gcn_values', 'gcn_sets',
    'gcn_assembly', 'amd_values', 'gcn_intrinsics', 'amd_encodings', 'amd_programs',
    'tensor_cores', 'amd_matrices', 'containers', 'flow', 'examples', 'failed_allocations',
  ],
  'cli': [
    'diff', 'vectors', 'commands', 'regs', 'build_products', 'generator', 'hw', 'hw_resume', 'recordings', 'sfu_table',
    'sass_regs', 'gcn_commands', 'matrices', 'block_scales', 'tcgen05_matrices', 'wave_matrices',
    'docs', 'abi', 'untidy_input', 'layout', 'planted', 'line_readers',
    'gcn_directives',
  ],
  'kernels': ['kernels', 'minisim', 'run', 'gcn_cases', 'ptx_modules', 'idioms'],
  'slow': [
    'sfu_reference', 'hw_kernels', 'hw_whole', 'sass_corpus', 'sass_families', 'sass_kernels', 'sass_lowering', 'immediates',
    'sass_perturbation', 'gcn_perturbation', 'gcn_compiled', 'ptx_corpus', 'warp_lowering',
    'ptxas_other', 'sfu_unit', 'exhaustive', 'diff_whole',
  ],
}
also_slow = [
  'wave_matrices', 'amd_matrices',
  'amd_values', 'gcn_intrinsics', 'ptxas_legality', 'ptxas_lowering', 'llvm', 'gcn_sets', 'tensor_cores', 'gcn_cases', 'sass_encodings',
  'sass_listings', 'gcn_encodings', 'hw_patches', 'hw_resume', 'cuda_formats', 'compiler_output', 'flow', 'generator',
  'hw', 'run', 'idioms', 'containers', 'examples', 'failed_allocations', 'amd_encodings', 'amd_programs',
]
foreach suite, names : python_tests
  foreach name : names
    test(name, pytest,
      args: ['-p', 'no:terminal', files(suite / 'test_' + name + '.py')],
      env: {'GPUSEM_BUILD': meson.project_build_root(), 'GPUSEM_TAP': '1', 'PYTHONDONTWRITEBYTECODE': '1'},
      depends: [gpusem, helpers, gpusem_bench, examples, libraries.get_shared_lib(), with_program ? program_shared : []],
      protocol: 'tap',
      suite: name in also_slow ? [suite, 'slow'] : suite,
      priority: suite == 'oracle' ? 1 : 0,
      timeout: 900,
    )
  endforeach
endforeach

# These test the installed package, so they take the pytest of its environment if GPUSEM_PYTEST names it.
test('python', find_program('sh'),
  args: ['-c', 'exec "${GPUSEM_PYTEST:-$0}" -p no:terminal "$1"', pytest.full_path(), meson.current_source_dir() / 'python'],
  env: {'GPUSEM_BUILD': meson.project_build_root(), 'GPUSEM_TAP': '1', 'PYTHONDONTWRITEBYTECODE': '1'},
  depends: gpusem,
  protocol: 'tap',
  suite: 'python',
  timeout: 1800,
)
