add_languages('cython', native: false)
if not with_program
  error('The Python package needs libelf, liblz4 and libzstd')
endif
interpreter = import('python').find_installation(pure: false)

# Both libraries are linked in, and their symbols hidden, so that another copy in the process does no harm.
# NumPy comes first because Debian keeps the headers of its own, older one among Python's.
extension = interpreter.extension_module('_core', '_core.pyx',
  c_args: ['-w', '-DNPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION'],
  link_args: '-Wl,--exclude-libs,ALL',
  dependencies: [dependency('numpy'), interpreter.dependency(), program_static_dep],
  override_options: ['optimization=1'],
  subdir: 'gpusem',
  install: true,
  install_tag: 'python-runtime',
)

interpreter.install_sources(
  'gpusem/__init__.py',
  'gpusem/_arrays.py',
  'gpusem/_compare.py',
  'gpusem/_core.pyi',
  'gpusem/_errors.py',
  'gpusem/_forms.py',
  'gpusem/_instruction.py',
  'gpusem/_matmul.py',
  'gpusem/_matmul_plan.py',
  'gpusem/_program.py',
  'gpusem/_slots.py',
  'gpusem/_targets.py',
  'gpusem/_tensor_map.py',
  'gpusem/py.typed',
  'gpusem/triton.py',
  chip_tables,
  subdir: 'gpusem',
  install_tag: 'python-runtime',
)

alias_target('python-package', extension, gpusem)
