# The compiler of macOS.
CC = clang
CFLAGS = -O2 -Wall -Wextra -Wpedantic -Werror -Wno-pass-failed
