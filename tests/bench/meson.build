executable('bench-long-trace', 'long-trace.c', dependencies: [reader_dep, support_dep])
