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
  'generator/picking.py',
  'generator/pools.py',
  'generator/ptx_rows.py',
  'generator/rows.py',
  'generator/sass_operands.py',
  'generator/sass_rows.py',
  'generator/source.py',
  'generator/vocabulary.py',
  'architecture.h',
  'meaning.h',
  'tables.h',
  '../semantics/operands.h',
  '../include/gpusem/access.h',
  '../include/gpusem/async.h',
  '../include/gpusem/insn.h',
)

# In order: a set has to be defined before another set names it.
ptx_tables = [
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
]

sass_tables = [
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
]

gcn_tables = [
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
]

# The Python package reads these as they are.
chip_tables = files('matmul.txt', 'products.txt')

tables_of = {'ptx': ptx_tables, 'sass': sass_tables, 'gcn': gcn_tables}
ids_of = {'ptx': 'ptx/form-ids.txt', 'sass': 'sass/form-ids.txt', 'gcn': 'amdgpu/form-ids.txt'}

# What -Dtargets picks. The generator checks the names of chips.
picked = get_option('targets')
whole_isas = []
chips_of = {}
foreach name : 'all' in picked ? tables_of.keys() : picked
  prefix = name.split(':')[0]
  if name in tables_of
    whole_isas += name
  elif name.startswith('sm_')
    error('-Dtargets: @0@ could be PTX or SASS; write ptx:@0@ or sass:@0@'.format(name))
  else
    isa = prefix in tables_of ? prefix : 'gcn'
    chips_of += {isa: chips_of.get(isa, []) + ['--chip', name]}
  endif
endforeach
picked_isas = whole_isas + chips_of.keys()
if picked_isas.length() == 0
  error('-Dtargets needs at least one instruction set or chip')
endif
has_every_target = whole_isas.length() == tables_of.keys().length()

configure_file(output: 'picked.h', configuration: {
  'PICKED_TARGETS': has_every_target ? '""' : '"@0@"'.format(','.join(picked)),
  'HAS_PTX': ('ptx' in picked_isas).to_int(),
  'HAS_SASS': ('sass' in picked_isas).to_int(),
  'HAS_GCN': ('gcn' in picked_isas).to_int(),
})

# A folder with the C files of whole instruction sets: the one that -Dtables names, or the source archive's.
fs = import('fs')
ready = get_option('tables')
if ready != '' and not (fs.is_absolute(ready) and fs.is_file(ready / 'measurements.c'))
  error('-Dtables needs the absolute path of a folder with generated tables')
elif ready == '' and fs.is_dir('generated')
  # Reading a file makes meson look again when it changes.
  foreach input : generator_modules + vocabulary + ['sfu.txt'] + ptx_tables + sass_tables + gcn_tables
    fs.read(input)
  endforeach
  if run_command('digest', check: true).stdout() == fs.read('generated/digest.txt')
    ready = meson.current_source_dir() / 'generated'
  else
    message('The tables have been edited since the archive was made, so they are generated anew')
  endif
endif
python = find_program('python3', required: ready == '' or chips_of != {})

table_sources = []
id_targets = []
foreach isa, names : tables_of
  output = isa + '_tables.c'
  generate = [python, files('generate.py'), '--isa', isa, '--vocabulary', vocabulary, '--ids', files(ids_of[isa]), files(names)]
  if isa in whole_isas and ready != ''
    table_sources += files(ready / output)
  elif isa in picked_isas
    table_sources += custom_target(isa + '-tables',
      output: isa in whole_isas ? output : 'picked_' + output,
      command: generate + ['--output', '@OUTPUT@'] + (isa in whole_isas ? [] : chips_of[isa]),
      depend_files: generator_modules,
    )
  endif
  if python.found()
    id_targets += run_target('add-' + isa + '-form-ids', command: generate + ['--add-ids'])
    meson.add_dist_script('add-to-archive', python, 'generate.py', '--isa', isa, '--vocabulary', '../semantics/vocabulary.h',
                          '--ids', ids_of[isa], names, '--output', 'generated' / output)
  endif
endforeach

if python.found()
  alias_target('add-form-ids', id_targets)
  meson.add_dist_script('add-to-archive', python, 'embed.py', '--recordings', 'recordings', '--sfu-table', 'sfu.txt',
                        '--output', 'generated/measurements.c')
endif

if ready != ''
  table_sources += files(ready / 'measurements.c')
else
  table_sources += custom_target('measurements',
    output: 'measurements.c',
    depfile: 'measurements.d',
    command: [python, files('embed.py'), '--recordings', meson.current_source_dir() / 'recordings',
              '--sfu-table', files('sfu.txt'), '--output', '@OUTPUT@', '--depfile', '@DEPFILE@'],
  )
endif
