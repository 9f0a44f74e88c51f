generator_modules = files(
  'generator/emit.py',
  'generator/forms.py',
  'generator/parameters.py',
  'generator/rows.py',
  'generator/source.py',
  'generator/vocabulary.py',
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
  'ptx/intrinsics.tbl',
)

generate_ptx = [python, files('generate.py'), '--isa', 'ptx', '--vocabulary', vocabulary,
                '--ids', files('ptx/form-ids.txt'), ptx_tables]

ptx_source = custom_target('ptx-tables',
  output: 'ptx_tables.c',
  command: generate_ptx + ['--output', '@OUTPUT@'],
  depend_files: generator_modules,
)

measurement_source = custom_target('measurements',
  output: 'measurements.c',
  depfile: 'measurements.d',
  command: [python, files('embed.py'), '--recordings', meson.current_source_dir() / 'recordings',
            '--sfu-table', files('sfu.txt'), '--output', '@OUTPUT@', '--depfile', '@DEPFILE@'],
)

table_sources = [ptx_source, measurement_source]

run_target('add-form-ids', command: generate_ptx + ['--add-ids'])
