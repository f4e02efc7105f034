# Clang's checks are stricter than GCC's, and quicker.
CC = clang
CFLAGS = -O2 -g1 -Wno-pass-failed -fsanitize=address,undefined -fno-sanitize-recover=all
LDFLAGS += -fsanitize=address,undefined
