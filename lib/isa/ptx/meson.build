library_sources += files(
  'annotation.c',
  'call.c',
  'constant.c',
  'directive.c',
  'folds.c',
  'function.c',
  'initial.c',
  'layout.c',
  'module.c',
  'names.c',
  'operands.c',
  'parse.c',
  'ports.c',
  'print.c',
  'reader.c',
  'sample.c',
  'scope.c',
  'selector.c',
  'source.c',
  'step.c',
  'step_async.c',
  'stream.c',
  'version.c',
)
if 'ptx' in picked_isas
  library_sources += files('isa.c')
endif
