# As on macOS, which has no OpenMP.
CC = clang
SHLIB_OPENMP_CFLAGS =
CFLAGS = -O2 -Wall -Wextra -Wpedantic -Werror -Wno-pass-failed
