# The compiler of macOS, with a flag that the build must override.
CC = clang
CFLAGS = -O2 -ffast-math -Wall -Wextra -Wpedantic -Werror -Wno-pass-failed
