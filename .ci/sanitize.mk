CFLAGS += -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
LDFLAGS += -fsanitize=address,undefined
