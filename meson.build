project('husk', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized', 'optimization=3'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DHUSK_VERSION="@0@"'.format(meson.project_version()),
  # Rules and callbacks share signatures, so most ignore a parameter.
  cc.get_supported_arguments('-Wno-unused-parameter', '-Wshadow', '-Wstrict-prototypes',
                             '-Wmissing-prototypes', '-Wvla'),
  language: 'c',
)

# Internal headers are included by their path from here: "recorder/read/trace.h".
root_include = include_directories('.')

math = cc.find_library('m')
threads = dependency('threads')
sqlite = dependency('sqlite3', version: '>= 3.38')
python = import('python').find_installation(get_option('python'))

# The package lives in a folder of its own, also in a wheel. So nothing is installed as `torch`, and
# `--python` does not bring one environment's site-packages into another.
wheel = get_option('wheel')
if wheel
  install_root = get_option('datadir') # meson-python maps it to the top of the environment
  library_dir = install_root / 'lib' / 'husk'
  python_dir = library_dir / 'python'
else
  install_root = get_option('prefix')
  library_dir = get_option('libdir')
  python_dir = library_dir / 'husk' / 'python'
endif

subdir('schema')
subdir('engine')
subdir('recorder')
subdir('engine/python') # after the bridge, which the extension links
subdir('gui')
if not wheel
  subdir('examples')
  subdir('tests')
endif
