/*
 * How `husk record` and `husk run` hand a C program to libhusk-record.
 *
 * They put libhusk and libhusk-record at the front of LD_PRELOAD, as open descriptors, because that
 * list cannot hold a path with a space. The library undoes all of this before main() starts, so the
 * program's children are not recorded.
 */
#pragma once

#define HUSK_PRELOAD_FORMAT "/proc/self/fd/%d:/proc/self/fd/%d"

/* "VALUES BUDGET LAST PATH": the fields of HuskRecordOptions, and a path that is empty for no
 * trace. */
#define HUSK_LAUNCH_VARIABLE "HUSK_LAUNCH"

/* The path of the husk command, which names the first finding at the end. */
#define HUSK_COMMAND_VARIABLE "HUSK_COMMAND"
