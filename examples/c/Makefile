# `make run` builds the program in $(BUILD), and runs it on the sample pictures.

TOSA_AOT ?= tosa-aot
# Such as --cpu x86-64-v2,x86-64-v3. By default the model is compiled for this machine alone.
TOSA_AOT_FLAGS ?=
BUILD ?= build
CFLAGS ?= -std=c99 -O2 -Wall -Wextra -Werror -pedantic

$(BUILD)/digits: main.c $(BUILD)/libdigits.a
	$(CC) $(CFLAGS) -I$(BUILD) $^ -o $@

$(BUILD)/libdigits.a: ../digits/digits.mlir
	mkdir -p $(BUILD)
	$(TOSA_AOT) $< -o $@ --header $(BUILD)/digits.h $(TOSA_AOT_FLAGS)

.PHONY: run
run: $(BUILD)/digits
	$< ../digits/*.txt
