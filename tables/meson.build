generator_modules = files(
  'generator/amd_rows.py',
  'generator/arguments.py',
  'generator/architectures.py',
  'generator/chips.py',
  'generator/emit.py',
  'generator/encoding.py',
  'generator/expand.py',
  'generator/fields.py',
  'generator/forms.py',
  'generator/lines.py',
  'generator/operands.py',
  'generator/pools.py',
  'generator/ptx_rows.py',
  'generator/rows.py',
  'generator/sass_operands.py',
  'generator/sass_rows.py',
  'generator/source.py',
  'generator/vocabulary.py',
  'architecture.h',
  'tables.h',
  '../semantics/operands.h',
  '../include/gpusem/access.h',
  '../include/gpusem/async.h',
  '../include/gpusem/insn.h',
)

# In order: a set has to be defined before another set names it.
ptx_tables = files(
  'ptx/targets.tbl',
  'ptx/types.tbl',
  'ptx/common.tbl',
  'ptx/special-registers.tbl',
  'ptx/integer.tbl',
  'ptx/bits.tbl',
  'ptx/move.tbl',
  'ptx/float.tbl',
  'ptx/approximate.tbl',
  'ptx/compare.tbl',
  'ptx/convert.tbl',
  'ptx/video.tbl',
  'ptx/memory.tbl',
  'ptx/atomic.tbl',
  'ptx/control.tbl',
  'ptx/warp.tbl',
  'ptx/matrix.tbl',
  'ptx/async.tbl',
  'ptx/texture.tbl',
  'ptx/warpgroup.tbl',
  'ptx/tensor_memory.tbl',
  'ptx/intrinsics.tbl',
)

sass_tables = files(
  'sass/operands.tbl',
  'sass/integer.tbl',
  'sass/bits.tbl',
  'sass/float.tbl',
  'sass/convert.tbl',
  'sass/memory.tbl',
  'sass/control.tbl',
  'sass/warp.tbl',
  'sass/texture.tbl',
  'sass/uniform_float.tbl',
  'sass/asynchronous.tbl',
  'sass/warpgroup.tbl',
  'sass/tensor_memory.tbl',
)

gcn_tables = files(
  'amdgpu/targets.tbl',
  'amdgpu/operands.tbl',
  'amdgpu/formats.tbl',
  'amdgpu/scalar.tbl',
  'amdgpu/control.tbl',
  'amdgpu/integer.tbl',
  'amdgpu/float.tbl',
  'amdgpu/convert.tbl',
  'amdgpu/small_floats.tbl',
  'amdgpu/compare.tbl',
  'amdgpu/scalar_float.tbl',
  'amdgpu/packed.tbl',
  'amdgpu/dual.tbl',
  'amdgpu/matrix.tbl',
  'amdgpu/caching.tbl',
  'amdgpu/memory.tbl',
  'amdgpu/scalar_memory.tbl',
  'amdgpu/buffer.tbl',
  'amdgpu/flat.tbl',
  'amdgpu/shared.tbl',
  'amdgpu/images.tbl',
  'amdgpu/graphics.tbl',
  'amdgpu/intrinsics.tbl',
)

# The Python package reads these as they are.
chip_tables = files('matmul.txt', 'products.txt')

table_sources = []
id_targets = []
foreach isa, files_of_isa : {'ptx': ptx_tables, 'sass': sass_tables, 'gcn': gcn_tables}
  generate = [python, files('generate.py'), '--isa', isa, '--vocabulary', vocabulary,
              '--ids', files((isa == 'gcn' ? 'amdgpu' : isa) / 'form-ids.txt'), files_of_isa]
  table_sources += custom_target(isa + '-tables',
    output: isa + '_tables.c',
    command: generate + ['--output', '@OUTPUT@'],
    depend_files: generator_modules,
  )
  id_targets += run_target('add-' + isa + '-form-ids', command: generate + ['--add-ids'])
endforeach
alias_target('add-form-ids', id_targets)

table_sources += custom_target('measurements',
  output: 'measurements.c',
  depfile: 'measurements.d',
  command: [python, files('embed.py'), '--recordings', meson.current_source_dir() / 'recordings',
            '--sfu-table', files('sfu.txt'), '--output', '@OUTPUT@', '--depfile', '@DEPFILE@'],
)
