SOURCES = $(sort $(wildcard src/*.c))
HEADERS = $(wildcard src/*.h)
PACKAGES = fuse3 libpq

CFLAGS ?= -O2 -g
# FUSE fixes the callbacks' parameters, used or not.
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Werror -Wno-unused-parameter
DEFINES = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DFUSE_USE_VERSION=31

build/blindfold-fs: $(SOURCES) $(HEADERS) Makefile
	mkdir -p build
	$(CC) -std=gnu11 $(DEFINES) $(WARNINGS) $(CFLAGS) $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES))) \
		-o $@.new $(SOURCES) $(LDFLAGS) $(shell pkg-config --libs $(PACKAGES))
	mv $@.new $@

.PHONY: clean format lint

clean:
	rm -rf build

format:
	clang-format -i $(SOURCES) $(HEADERS)

lint:
	clang-format --dry-run --Werror $(SOURCES) $(HEADERS)
