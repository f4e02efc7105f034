# Also without OpenMP, as on macOS.
CC = clang
SHLIB_OPENMP_CFLAGS =
CFLAGS = -O2 -Wall -Wextra -Wpedantic -Werror -Wno-pass-failed
