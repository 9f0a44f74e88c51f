# In a folder of its own, since the tests put that on the library path.
device_double = shared_library('cuda', 'driver.c', 'interpreter.c', '../../lib/cli/hw/lockstep.c',
  c_args: posix,
  include_directories: private_headers,
  dependencies: gpusem_static_dep,
  soversion: 1,
)
