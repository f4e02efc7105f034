CFLAGS += -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror
NVCC_FLAGS = -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror
